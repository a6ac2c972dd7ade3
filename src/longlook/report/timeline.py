"""Where things fall on a line from the start of the video to its end, in percent of its width."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

from longlook import spans
from longlook.spans import Span

SLOTS = 200
_MOST_TICKS = 8
_PIN_WIDTH = 3
_ROUNDING = 0.01
_CLOSEST_SECONDS = 0.25
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


@dataclass(frozen=True)
class Bar:
    """The frames seen in one slot."""

    left: float
    start: float
    end: float
    frames: int
    apart: float
    """The usual seconds from one of them to its nearest neighbour."""
    alone: bool
    """Some were sent as a picture of their own, not as a cell of a sheet."""
    height: float


@dataclass(frozen=True)
class Timeline:
    start: float
    end: float

    @property
    def length(self) -> float:
        return max(self.end - self.start, 1e-3)

    def x(self, position: float) -> float:
        return round(min(max(100 * (position - self.start) / self.length, 0), 100), 2)

    def ticks(self) -> list[int]:
        least = self.length / _MOST_TICKS
        step = next((step for step in _ROUND_SECONDS if step >= least), math.ceil(least / 86400) * 86400)
        return list(range(math.ceil(self.start / step) * step, math.floor(self.end) + 1, step))

    def bands(self, stretches: Iterable[Span]) -> list[Span]:
        """The left edge and width of each, never too thin to see. Those that would touch are joined."""
        thinnest = 100 / SLOTS
        edges = ((min(self.x(start), 100 - thinnest), self.x(end)) for start, end in stretches)
        merged = spans.merge((left, max(right, left + thinnest)) for left, right in edges)
        return [(left, round(right - left, 2)) for left, right in merged]

    def bars(self, seen: Iterable[float], alone: set[float]) -> list[Bar]:
        positions = sorted(set(seen))
        gaps = [self.length, *(after - before for before, after in pairwise(positions)), self.length]
        nearest = dict(zip(positions, map(min, pairwise(gaps)), strict=False))
        bars = []
        for slot, grouped in groupby(positions, lambda at: min(int(self.x(at) * SLOTS / 100), SLOTS - 1)):
            within = list(grouped)
            apart = statistics.median(nearest[position] for position in within)
            sent_alone = not alone.isdisjoint(within)
            left, height = 100 * slot / SLOTS, self._height(apart)
            bars.append(Bar(left, within[0], within[-1], len(within), apart, sent_alone, height))
        return bars

    def pins(self, positions: Iterable[float]) -> dict[int, float]:
        """Where to write the number of each, counted from 1: over it, else just beside, else nowhere."""
        placed: dict[int, float] = {}
        for number, x in enumerate(map(self.x, positions), 1):
            beside = [other + side for other in placed.values() for side in (-_PIN_WIDTH, _PIN_WIDTH)]
            for spot in sorted([x, *beside], key=lambda spot: abs(spot - x)):
                near = abs(spot - x) <= _PIN_WIDTH + _ROUNDING and 0 <= spot <= 100
                if near and all(abs(spot - other) >= _PIN_WIDTH - _ROUNDING for other in placed.values()):
                    placed[number] = round(spot, 2)
                    break
        return placed

    def _height(self, apart: float) -> float:
        """Logarithmic, since looks run from a frame an hour to several a second."""
        closest = min(_CLOSEST_SECONDS, self.length / 100)
        closeness = math.log(self.length / max(apart, closest)) / math.log(self.length / closest)
        return round(15 + 85 * max(0, closeness), 1)
