"""What is sent to a model and what comes back, the same for embedded and hosted models."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any, Literal

from PIL.Image import Image

from longlook.video.frame import Frame


@dataclass(frozen=True, eq=False)
class Picture:
    """One look: an image and the frames in it. A run counts those frames the first time it is sent."""

    image: Image
    frames: Sequence[Frame] = ()
    glance: bool = False
    """The gist will do, so a model may save time on it at the cost of fine detail."""

    @property
    def jpeg(self) -> bytes:
        if "jpeg" not in vars(self):  # on Python 3.11, cached_property would make parallel encoders queue
            data = io.BytesIO()
            self.image.save(data, "JPEG", quality=90)
            vars(self)["jpeg"] = data.getvalue()
        return bytes(vars(self)["jpeg"])

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.jpeg).hexdigest()[:24]


Part = str | Picture
Schema = dict[str, Any]
"""A JSON Schema."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Schema


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """JSON as the model wrote it, not yet checked."""
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    parts: Sequence[Part] = ()
    calls: Sequence[ToolCall] = ()
    """What an assistant message asks for."""
    answers: ToolCall | None = None
    """The call whose result a tool message holds."""
    native: object = field(default=None, repr=False, compare=False)
    """An assistant message as its provider sent it. It is replayed whole, to keep reasoning state."""

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))


def system(text: str) -> Message:
    return Message("system", [text])


def user(*parts: Part) -> Message:
    return Message("user", parts)


def tool_result(call: ToolCall, *parts: Part) -> Message:
    return Message("tool", parts, answers=call)


@dataclass(frozen=True)
class Request:
    """At most one of `choices`, `schema` and `tools` is set. With none, the reply is free text."""

    messages: Sequence[Message]
    max_tokens: int = 512
    """For the visible reply. A model that reasons adds its own allowance, in `worst_case` too."""
    temperature: float = 0.0
    choices: Sequence[str] = ()
    """Short labels, such as option letters. Embedded models score them; the prompt must ask for one."""
    schema: Schema | None = None
    tools: Sequence[Tool] = ()
    """The reply must call at least one."""
    stop: Sequence[str] = ()
    """The reply ends with the first of these that it writes, which is kept."""
    prefill: str = ""
    """How a free-text reply begins. Embedded models are made to, and hosted ones asked to."""

    @property
    def pictures(self) -> list[Picture]:
        return [part for message in self.messages for part in message.parts if isinstance(part, Picture)]


@dataclass(frozen=True)
class Spend:
    input_tokens: int = 0
    """Cached tokens included."""
    cached_tokens: int = 0
    output_tokens: int = 0
    """Reasoning tokens included."""
    cost_usd: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Reply:
    message: Message
    spend: Spend
    ending: Literal["finished", "cut_off", "refused"] = "finished"
    scores: dict[str, float] = field(default_factory=dict)
    """The probability of each of the request's `choices`, from models that can tell."""
    counted: bool = True
    """False when the server reported no token counts, so that `spend` is an estimate."""
