"""Where a chat template puts a model's own words, so that only those are trained on."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from PIL import Image

from longlook.errors import InputError
from longlook.models import Message, Picture, system, user
from longlook.models.embedded import chat

_Outline = tuple[tuple[Any, tuple[str | tuple[int, int], ...]], ...]
"""Messages with each picture's size in its place, which is all that their tokens depend on."""

_ASKED, _SAID = user("Why?"), Message("assistant", ["<think>Look.</think><video_zoom>{}</video_zoom>"])


class Template:
    def __init__(self, processor: Any) -> None:
        self.processor = processor
        self._outlined = lru_cache(maxsize=1024)(self._encode)
        opening = self.prompt([system("Answer."), _ASKED])
        exchange = chat.encode(processor, [system("Answer."), _ASKED, _SAID])["input_ids"][0].tolist()
        special = {id for id, token in processor.tokenizer.added_tokens_decoder.items() if token.special}
        self.end: int = next((id for id in reversed(exchange) if id in special), -1)
        """The token that closes every message."""
        ends = self._ends(exchange)
        said = exchange[len(opening) : ends[-1] + 1] if ends else []
        later = self.prompt([system("Answer."), _ASKED, _SAID, _ASKED])
        if self.decode(said) != _SAID.text or later != opening + said + self.after_reply(_ASKED):
            raise InputError(
                "This model's chat template rewrites earlier turns, so it would not be shown what it was "
                "trained on. Train an instruction-tuned model with no thinking mode, such as Qwen2.5-VL."
            )
        self._header = len(opening) - ends[-2]

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """What `ask` feeds the model for these messages."""
        outline = tuple(
            (message.role, tuple(p if isinstance(p, str) else p.image.size for p in message.parts))
            for message in messages
        )
        return list(self._outlined(outline))

    def after_reply(self, message: Message) -> list[int]:
        """All that stands between the end of one reply and the start of the next."""
        ids = self.prompt([_ASKED, _SAID, message])
        return ids[self._ends(ids)[-2] + 1 :]

    def whole(self, messages: Sequence[Message]) -> tuple[list[int], list[slice]]:
        """A finished conversation's tokens, and where the assistant's turns lie, each with its end."""
        ends = self._ends(ids := self.prompt(messages))
        # From the back, since a template may add a system message or fold it into the next.
        turns = zip(reversed(messages), reversed(ends), reversed(ends[:-1]), strict=False)
        own = [slice(last + self._header, end + 1) for said, end, last in turns if said.role == "assistant"]
        return ids[: ends[-1] + 1], own

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.processor.tokenizer.decode(ids, skip_special_tokens=True)).strip()

    def _ends(self, ids: Sequence[int]) -> list[int]:
        return [place for place, id in enumerate(ids) if id == self.end]

    def _encode(self, outline: _Outline) -> tuple[int, ...]:
        messages = [
            Message(role, [p if isinstance(p, str) else Picture(Image.new("RGB", p)) for p in parts])
            for role, parts in outline
        ]
        inputs = chat.encode(self.processor, messages, add_generation_prompt=True)
        return tuple(inputs["input_ids"][0].tolist())
