"""The lines of a trace, as they are read back. Whatever was added to format 1 later has a default."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from longlook.run.answer import Answer, Usage

Seconds = Annotated[float, Field(ge=-1e9, le=1e9)]


def file_name(path: str) -> str:
    """Of a path that any system wrote."""
    return re.split(r"[/\\]", path)[-1]


FileName = Annotated[str, AfterValidator(file_name)]
"""Only the name is kept, so a run's folder can move and a trace cannot point outside it."""


class Shown(BaseModel):
    video: str
    time: Seconds
    position: Seconds


class Cited(Shown):
    clock: datetime | None = None
    note: str
    path: FileName
    source: Literal["picture", "speech", "screen"] = "picture"
    quote: str | None = None


class Picture(BaseModel):
    picture: FileName
    frames: list[Shown]


class ToolCall(BaseModel):
    name: str
    arguments: str


class Match(BaseModel):
    position: Seconds


class Occurrence(BaseModel):
    start: Seconds
    end: Seconds


class Line(BaseModel):
    """Any event. What its kind's class does not name is in `model_extra`."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False, arbitrary_types_allowed=True)

    kind: str
    at: Seconds


class Start(Line):
    format: int
    run: str = ""
    source: str | None = None
    videos: list[str] = Field(min_length=1)
    span: tuple[Seconds, Seconds]
    question: str
    options: dict[str, str]
    earlier: list[str] = []
    strategy: str
    model: str
    budget: dict[str, float | None]


class Message(Line):
    id: int
    role: str
    parts: list[str | Picture]
    calls: list[ToolCall]


class Request(Line):
    call: int
    model: str
    role: str
    messages: list[int]


class Spent(Line):
    call: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float


class Reply(Line):
    call: int
    message: int
    ending: str
    scores: dict[str, Annotated[float, Field(allow_inf_nan=True)]]


class Search(Line):
    query: str
    moments: list[Match]


class Step(Line):
    text: str
    start: Seconds | None = None
    end: Seconds | None = None


class Provisional(Line):
    text: str
    choice: str | None = None


class Answered(Line):
    answer: Answer
    """Without its evidence, since that holds pictures. `StoredRun.answer` reads them."""
    evidence: list[Cited]

    @model_validator(mode="before")
    @classmethod
    def _nest(cls, line: dict[str, Any]) -> dict[str, Any]:
        """A trace has the answer's fields beside the line's own. The question and folder are the run's."""
        own = {name: line[name] for name in ("kind", "at", "evidence")}
        return own | {"answer": {"question": "", "folder": "", **line, "evidence": []}}

    @property
    def occurrences(self) -> list[Occurrence]:
        """Of `find --all`: one for each piece of evidence."""
        with suppress(ValidationError):  # another strategy may mean something else by the word
            found = TypeAdapter(list[Occurrence]).validate_python(self.answer.details.get("occurrences", []))
            if len(found) == len(self.evidence):
                return found
        return []


class Failure(Line):
    error: str
    text: str
    usage: Usage


_KINDS: dict[str, type[Line]] = {
    "start": Start,
    "message": Message,
    "request": Request,
    "spend": Spent,
    "reply": Reply,
    "search": Search,
    "step": Step,
    "provisional": Provisional,
    "answer": Answered,
    "failure": Failure,
}


def parse(line: bytes) -> Line | None:
    """None for a line that a kill or a full disk cut short, or that was damaged since."""
    try:
        fields = json.loads(line)
        return _KINDS.get(fields["kind"], Line).model_validate(fields)
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
