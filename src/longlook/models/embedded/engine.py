"""What runs a vision-language model: transformers for any model, or longlook's own code for the default."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from llguidance import LLTokenizer
from torch import Tensor

from longlook.models.messages import Message, Picture, Request


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    begun: bool
    """The last message is the start of the reply."""

    @property
    def pictures(self) -> list[Picture]:
        return Request(self.messages).pictures


@dataclass(frozen=True)
class Writing:
    """How a reply is to be written."""

    max_tokens: int
    temperature: float
    guide: Callable[[list[int], Tensor], Tensor]
    """Sees the tokens so far and the logits of the next, and gives the logits to choose by."""
    is_done: Callable[[list[int]], bool]
    checkpoint: Callable[[], None]
    """Raises if nobody waits for the reply any more."""


@dataclass(frozen=True)
class Written:
    tokens: list[int]
    cached: int
    """How many of the prompt's tokens did not have to be read again."""


class Engine(Protocol):
    """Only `write` is kept to one thread."""

    parameters: int
    picture_side: int
    context_tokens: int
    ends: list[int]
    """The tokens that end a reply."""

    @property
    def vocabulary(self) -> LLTokenizer: ...
    def encode(self, text: str) -> list[int]: ...
    def decode(self, tokens: list[int]) -> str: ...
    def ids(self, prompt: Prompt) -> list[int]: ...
    def write(self, prompt: Prompt, writing: Writing) -> Written: ...
