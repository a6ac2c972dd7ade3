"""An episode's prompts: the blocks of `wording.jinja`, any of which a user's file may replace."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel

from longlook.errors import InputError
from longlook.models import Part
from longlook.text import read_text

PROMPTS = Path(__file__).with_suffix(".jinja")
_JINJA = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_BUILT_IN = _JINJA.from_string(PROMPTS.read_text("utf-8"))
_FRAMES = "\0frames\0"  # holds the pictures' place while a block is still text
_WITH_FRAMES = ("question", "clip")


class Wording:
    def __init__(self, settings: BaseModel, question: str, file: Path | None) -> None:
        self._values = settings.model_dump() | {"question": question, "frames": _FRAMES}
        self._blocks = dict(_BUILT_IN.blocks)
        if file:
            self._replace_from(file)

    def text(self, block: str, error: str | None = None) -> str:
        context = _BUILT_IN.new_context(self._values | {"error": error})
        return "".join(self._blocks[block](context)).strip()

    def around(self, frames: Sequence[Part], block: str, error: str | None = None) -> list[Part]:
        """A block with the frames in their place."""
        before, _, after = self.text(block, error).partition(_FRAMES)
        return [part for part in (before, *frames, after) if part]

    def _replace_from(self, file: Path) -> None:
        try:
            blocks = _JINJA.from_string(read_text(file)).blocks
            if not blocks or blocks.keys() - self._blocks.keys():
                raise InputError(
                    f"{file} has these blocks: {', '.join(blocks) or 'none'}. Put each prompt between "
                    f"{{% block NAME %}} and {{% endblock %}}, named one of {', '.join(self._blocks)}"
                )
            self._blocks |= blocks
            places = {name: self.text(name).count(_FRAMES) for name in blocks}
        except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
            line = f" at line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise InputError(
                f"{file} is not a usable Jinja template{line} ({error}). Correct it, or put literal braces "
                "between {% raw %} and {% endraw %}"
            ) from None
        for name, count in places.items():
            if count != (name in _WITH_FRAMES):
                raise InputError(
                    f"The block {name} of {file} has {{{{ frames }}}} {count} times. "
                    f"Write it once in each of {' and '.join(_WITH_FRAMES)}, and nowhere else"
                )
