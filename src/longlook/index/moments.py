"""What a search finds."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from longlook.spans import Span

Source = Literal["picture", "speech", "screen"]
SOURCES: tuple[Source, ...] = get_args(Source)


@dataclass(frozen=True)
class Moment:
    time: float
    """Of the best frame, or where the words start. This, `start` and `end` are offsets in `video`."""
    video: Path
    start: float
    end: float
    score: float
    """From 0 to 1: how likely it is to fit."""
    weak: bool
    """It scores no higher than unrelated pictures or words often do."""
    position: float
    """`time` on the joined timeline of a folder."""
    clock: datetime | None = None
    clip: Path | None = None
    """Its playable file, if one was asked for."""
    matched: tuple[Source, ...] = ("picture",)
    """Strongest first."""
    quote: str | None = None
    """The exact words that are said or shown at `time`, if words matched."""
    note: str | None = None
    """What the model said of it, in `find --all`."""

    @property
    def span(self) -> Span:
        """`start` and `end` on the joined timeline."""
        offset = self.position - self.time
        return offset + self.start, offset + self.end
