"""From a score for every mark of a timeline to a few distinct stretches."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from longlook.index.store import Timeline

_BRIDGE = 3.0  # seconds for which a match may be hidden and still be one moment
_NEAR = 10.0  # seconds within which a lesser match of the same scene is only a moment's edge
_LESSER = 0.25  # of the way down from the better match to the typical one
SAME_SCENE = 0.8  # cosine between two pictures
_TIE = 0.01  # similarities this close are not told apart
_BACKDROP = 30.0  # seconds in all for which a picture shows, if it is what a still camera sees between events


@dataclass(frozen=True)
class Peak:
    start: float
    end: float
    best: list[int]
    """The marks of its two best pictures, or of its only one."""


def peaks(timeline: Timeline, similarity: NDArray[np.float32], ends: NDArray[np.float64]) -> Iterator[Peak]:
    """Best first. Each reaches out until its mark's `similarity` falls halfway to the typical one."""
    typical, count = float(np.median(similarity)), len(similarity)
    heights, starts, stops = similarity.tolist(), timeline.times.tolist(), ends.tolist()
    lasting = np.bincount(timeline.pictures, ends - timeline.times)[timeline.pictures] >= _BACKDROP
    backdrop = (lasting & (similarity < typical + _TIE / 2)).tolist()
    free = [True] * count
    summits: dict[int, int] = {}  # the best mark of each peak, by its first and its last

    def apart(one: int, other: int) -> float:
        return float(max(starts[one] - stops[other], starts[other] - stops[one]))

    def lowered(mark: int, share: float) -> float:
        return float(heights[mark] - max(_TIE, share * (heights[mark] - typical)))

    def picture(mark: int) -> NDArray[np.float32]:
        return np.asarray(timeline.vectors[timeline.pictures[mark], 0])

    def beyond(mark: int, direction: int) -> range:
        return range(mark + direction, count if direction > 0 else -1, direction)

    def reach(best: int, direction: int, floor: float) -> int:
        """Events that score much like their backdrop would otherwise run together with it."""
        edge = best
        for mark in beyond(best, direction):
            if not free[mark] or apart(mark, edge) > _BRIDGE:
                break
            edge = mark if heights[mark] >= floor and backdrop[mark] == backdrop[best] else edge
        return edge

    def is_a_flank(best: int, edge: int, direction: int) -> bool:
        near = takewhile(lambda mark: apart(mark, edge) < _NEAR, beyond(edge, direction))
        return any(
            heights[best] < lowered(summit, _LESSER) and picture(best) @ picture(summit) > SAME_SCENE
            for summit in (summits[mark] for mark in near if mark in summits)
        )

    for best in np.argsort(-similarity, kind="stable").tolist():
        if not free[best]:
            continue
        floor = lowered(best, 0.5)
        first, last = reach(best, -1, floor), reach(best, 1, floor)
        free[first : last + 1] = [False] * (last + 1 - first)
        if is_a_flank(best, first, -1) or is_a_flank(best, last, 1):
            continue
        summits[first] = summits[last] = best
        others = first + np.flatnonzero(timeline.pictures[first : last + 1] != timeline.pictures[best])
        second = others[np.argsort(-similarity[others])[:1]].tolist()
        yield Peak(starts[first], stops[last], [best, *second])
