"""Prompts live in Jinja files beside the code that uses them."""

from pathlib import Path

import jinja2

from longlook.times import format_time


class Prompts:
    def __init__(self, module_file: str) -> None:
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(module_file).parent),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters["time"] = format_time

    def __call__(self, name: str, /, **values: object) -> str:
        return self._templates.get_template(f"{name}.jinja").render(values).strip()
