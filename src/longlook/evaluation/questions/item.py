"""The one record that every question file is read into."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longlook.run import Question
from longlook.spans import Span
from longlook.video import Video
from longlook.video.sources import is_url


@dataclass(frozen=True)
class Item:
    id: str
    video: str
    """An absolute path, or a URL."""
    question: str
    """For `find`, the description."""
    options: Sequence[str] = ()
    answer: str | None = None
    """An option's letter, or an open question's answer. None where it is withheld."""
    spans: Sequence[Span] = ()
    """Where the evidence is."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The categories that it counts in, by way of grouping."""
    subtitles: Path | None = None
    subtitles_offset: float = 0
    """The time in the subtitle file at which the video starts."""
    end: float | None = None
    """Nothing later may be looked at."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", str(self.id))
        object.__setattr__(self, "options", tuple(self.lettered.values()))  # checked, and without "A. "
        object.__setattr__(self, "spans", tuple((float(start), float(end)) for start, end in self.spans))

    @property
    def lettered(self) -> dict[str, str]:
        return Question(self.question, self.options).options

    @property
    def lacks_video(self) -> bool:
        return not is_url(str(self.video)) and not os.path.exists(os.path.expanduser(self.video))  # noqa: PTH110, PTH111

    def end_in(self, video: Video) -> float:
        return min(self.end or video.duration, video.duration)

    def is_answered_by(self, choice: str | None) -> bool:
        """Options are compared by their text, because some benchmarks offer the same one twice."""
        options = self.lettered
        return choice in options and options[choice] == options.get(self.answer or "")
