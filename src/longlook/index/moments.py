"""From a score for every mark of a timeline to a few distinct moments."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from longlook.index.store import Timeline

_BRIDGE = 3.0  # seconds for which a match may be hidden and still be one moment
_NEAR = 10.0  # seconds within which a lesser match of the same scene is only a moment's edge
_SAME_SCENE = 0.8  # cosine between two pictures
_TIE = 0.01  # similarities this close are not told apart


@dataclass(frozen=True)
class Moment:
    time: float
    """Of the frame that matched best. This, `start` and `end` are offsets in the file `video`."""
    video: Path
    start: float
    end: float
    score: float
    """From 0 to 1: the search model's estimate that the description fits."""
    weak: bool
    """It scores no higher than unrelated pictures often do."""
    position: float
    """`time` on the joined timeline of a folder."""
    clock: datetime | None = None
    clip: Path | None = None
    """Its playable file, if one was asked for."""


@dataclass(frozen=True)
class Peak:
    start: float
    end: float
    best: list[int]
    """The marks of its two best pictures, or of its only one."""


def peaks(timeline: Timeline, similarity: NDArray[np.float32], ends: NDArray[np.float64]) -> Iterator[Peak]:
    """Best first. Each reaches out until its mark's `similarity` falls halfway to the typical one."""
    times, typical = timeline.times, float(np.median(similarity))
    free = np.ones(len(times), bool)
    found: list[tuple[Peak, NDArray[np.float32]]] = []
    for best in np.argsort(-similarity, kind="stable"):
        if not free[best]:
            continue
        top = float(similarity[best])
        high = np.flatnonzero(free & (similarity >= top - max(_TIE, (top - typical) / 2)))
        taken = np.cumsum(~free)
        apart = (times[high[1:]] - ends[high[:-1]] > _BRIDGE) | (taken[high[1:]] > taken[high[:-1]])
        groups = np.cumsum([False, *apart])
        first, last = high[groups == groups[np.searchsorted(high, best)]][[0, -1]]
        free[first : last + 1] = False

        others = first + np.flatnonzero(timeline.pictures[first : last + 1] != timeline.pictures[best])
        second = others[np.argsort(-similarity[others])[:1]].tolist()
        peak = Peak(float(times[first]), float(ends[last]), [int(best), *second])
        vector = timeline.vectors[timeline.pictures[best], 0]
        if not any(
            max(peak.start - other.end, other.start - peak.end) < _NEAR and vector @ theirs > _SAME_SCENE
            for other, theirs in found
        ):
            found.append((peak, vector))
            yield peak
