"""What a strategy concludes, and what the user gets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from PIL.Image import Image

from longlook.index import Moment, Source
from longlook.models import Spend
from longlook.spans import Span
from longlook.times import format_time
from longlook.video import Frame

Status = Literal["answered", "not_found", "out_of_budget", "invalid_reply"]


@dataclass(frozen=True)
class Quote:
    """Words that were said, or written on the screen, from `position` on."""

    source: Source
    position: float
    text: str

    @classmethod
    def of(cls, moment: Moment) -> Self | None:
        """The words by which a search matched, if it did."""
        source = next((source for source in moment.matched if source != "picture"), None)
        return cls(source, moment.position, moment.quote) if source and moment.quote else None

    def __str__(self) -> str:
        how = "said" if self.source == "speech" else "on screen"
        return f"“{self.text}” ({how} at {format_time(self.position, 0)})"


Citation = tuple[Frame | Quote, str]


@dataclass(frozen=True)
class Verdict:
    """What a strategy returns. `Run` checks the citations and adds the rest."""

    text: str
    choice: str | None = None
    cited: Sequence[Citation] = ()
    """Frames and words that a model was shown, each with a note, the strongest first."""
    status: Status = "answered"
    details: dict[str, Any] = field(default_factory=dict)
    """What is particular to the strategy, as values that JSON can hold."""

    def with_details(self, **details: Any) -> Self:
        return replace(self, details=self.details | details)


@dataclass(frozen=True)
class Evidence:
    time: float
    video: Path
    position: float
    clock: datetime | None
    note: str
    image: Image = field(repr=False)
    """The frame as the model saw it, or for a quote the frame at its time."""
    path: Path
    """Where `image` is saved."""
    source: Source = "picture"
    quote: str | None = None
    """The exact words, if the source is speech or the screen's text."""
    clip: Path | None = None
    """Its playable file, if one was asked for."""


@dataclass(frozen=True)
class Usage:
    frames: int
    model_calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    peak_tokens: int
    """Of the largest call."""
    cost_usd: float | None
    """None when the model's price is unknown."""
    seconds: float
    estimated: bool
    """The server left out some token counts."""
    by_role: dict[str, Spend]


@dataclass(frozen=True)
class Coverage:
    """All times are positions on the joined timeline."""

    start: float
    end: float
    searched: list[Span]
    """What the picture search went through."""
    looked_at: list[float]
    """The frames that the model saw."""
    longest_gap: Span
    """The longest stretch of which the model saw no frame."""
    heard: list[Span] = field(default_factory=list)
    read: list[Span] = field(default_factory=list)
    """These two are what was searched or read of the speech, and of the screen's text."""
    search_step: float | None = None
    """The seconds between the pictures that were searched, where they are sparsest. 1 in a complete index."""


@dataclass(frozen=True)
class Answer:
    text: str
    choice: str | None
    status: Status
    evidence: list[Evidence]
    usage: Usage
    coverage: Coverage
    exhausted: str | None
    """With the status `out_of_budget`: "frames", "tokens", "cost", "seconds" or "interrupt"."""
    model: str
    small_model: bool
    strategy: str
    details: dict[str, Any]
    folder: Path
    """Holds the trace and the saved frames."""
    question: str

    def to_dict(self) -> dict[str, Any]:
        """The same names, as values that JSON can hold. Each `image` is its saved file's path."""
        return plain(self) | {
            "evidence": [plain(item) | {"image": str(item.path)} for item in self.evidence],
            "usage": asdict(self.usage),
            "coverage": asdict(self.coverage),
        }

    def _repr_html_(self) -> str:
        from longlook.report import notebook

        return notebook(self)


def plain(record: Any) -> dict[str, Any]:
    """A dataclass's fields, with paths and wall times as text."""
    return {item.name: _plain(getattr(record, item.name)) for item in fields(record)}


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value) if isinstance(value, Path) else value
