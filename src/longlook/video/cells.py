"""Which frame stands for a stretch of time. The choice depends on the file alone."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from longlook.video.demuxer import Packet

SLACK = 1e-6
"""Seconds. A frame's time must find that frame again, after any rounding in between."""


class Cell(NamedTuple):
    """A stretch that one frame is wanted from. With no length, it asks for the frame on screen then."""

    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def holds(self, time: float) -> bool:
        return self.start - SLACK <= time < self.end - SLACK


def split(start: float, end: float, count: int) -> list[Cell]:
    edges = [start + (end - start) * number / count for number in range(count)] + [end]
    return list(map(Cell, edges, edges[1:]))


def nearest(times: Sequence[float], time: float) -> int:
    """The place of the closest of some sorted times."""
    after = bisect.bisect(times, time)
    return min(
        range(max(0, after - 1), min(len(times), after + 1)), key=lambda place: abs(times[place] - time)
    )


def choose(packets: list[Packet], cells: list[Cell]) -> list[int | None]:
    """For each cell, the number of its packet, or None if all the packets come too late for it.

    Of the frames in a cell's middle half, the first to be decoded is the cheapest.
    """
    shown = sorted(
        (packet.time, number) for number, packet in enumerate(packets) if not math.isnan(packet.time)
    )
    times = [time for time, _ in shown]

    def pick(cell: Cell) -> int | None:
        reach = (cell.end - cell.start) / 4
        first, last = (bisect.bisect(times, cell.middle + side * reach - SLACK) for side in (-1, 1))
        if first < last:
            return min(number for _, number in shown[first:last])
        if times and cell.holds(times[closest := nearest(times, cell.middle)]):
            return shown[closest][1]
        on_screen = bisect.bisect(times, cell.middle + SLACK) - 1
        return shown[on_screen][1] if on_screen >= 0 else None

    return [pick(cell) for cell in cells]
