"""Decoding a chunk's frames a little at a time, so that a deadline is not missed by much."""

import asyncio
import math
import time
from bisect import bisect_left
from itertools import groupby

from longlook.video import Frame, VideoFile
from longlook.video.cells import SLACK, Cell
from longlook.video.file import readable
from longlook.video.pool import CORES

SIZE = 448  # twice what the model sees, for crops
_PIXELS_A_SECOND = 8e8  # about what one core gets through of H.264, given that it can skip some frames
_BATCH_SECONDS = 1.5


def decoding_work(file: VideoFile, seconds: float) -> float:
    """Roughly the core-seconds that it takes to play through so much of a file."""
    return seconds * file.fps * file.pixels / _PIXELS_A_SECOND


class Reading:
    def __init__(self, file: VideoFile, cells: list[Cell]) -> None:
        self._file, self._cells = file, cells
        self._batches = _batches(file, cells)
        self._read: dict[int, list[Frame]] = {}

    async def go_on(self, deadline: float) -> bool:
        """Returns whether all is read. If not, a later call goes on from there."""
        while (number := len(self._read)) < len(self._batches):
            if time.monotonic() >= deadline:
                return False
            requests = [(self._file, cell) for cell in self._batches[number]]
            self._read[number] = await asyncio.to_thread(readable, requests, SIZE, keep=False)
        return True

    def frames(self) -> list[Frame]:
        """One for each cell. Where a recording holds one frame still, it is repeated."""
        frames = [frame for batch in self._read.values() for frame in batch]
        times = [frame.time for frame in frames]
        ends = (bisect_left(times, cell.end - SLACK) for cell in self._cells)
        return [frames[end - 1] for end in ends if end]


def _batches(file: VideoFile, cells: list[Cell]) -> list[list[Cell]]:
    """They end at keyframes if they can, so that nothing is decoded twice."""
    batches: list[list[Cell]] = []
    work = math.inf
    for _, group in groupby(cells, lambda cell: file.reader.entry_before(cell.middle)):
        for place, cell in enumerate(group):
            if work >= _BATCH_SECONDS * CORES * (2 if place else 1):
                batches.append([])
                work = 0
            batches[-1].append(cell)
            work += decoding_work(file, cell.end - cell.start)
    return batches
