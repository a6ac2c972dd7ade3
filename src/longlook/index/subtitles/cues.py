"""Lines of text with their times."""

import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, groupby


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str
    """On one line, without markup."""

    def shifted(self, seconds: float) -> "Cue":
        return Cue(self.start + seconds, self.end + seconds, self.text)


class Subtitles:
    def __init__(self, cues: Iterable[Cue] = ()) -> None:
        self.cues = sorted(dict.fromkeys(cues), key=lambda cue: cue.start)
        self._reach = list(accumulate((cue.end for cue in self.cues), max))

    def between(self, start: float, end: float) -> list[Cue]:
        """The cues that overlap a stretch. One with no length belongs to the stretch that holds its start."""
        first = bisect.bisect_left(self._reach, start)
        last = bisect.bisect_left(self.cues, end, key=lambda cue: cue.start)
        return [cue for cue in self.cues[first:last] if cue.end > start or cue.start == start]

    def snippet(self, start: float, end: float) -> str:
        """A taste of a stretch: its first cue, its last, and the one nearest its middle."""
        cues = self.between(start, end)
        if len(cues) > 3:
            middle = min(cues[1:-1], key=lambda cue: abs(cue.start + cue.end - start - end))
            cues = [cues[0], middle, cues[-1]]
        return " | ".join(text for text, _ in groupby(cue.text for cue in cues))
