"""One file's share of a picture index: what is stored for it, and how to add a chunk."""

import asyncio
import math
import time
from functools import cached_property
from typing import TYPE_CHECKING

from filelock import AsyncFileLock, Timeout

from longlook import cache, spans
from longlook.index.reading import Reading
from longlook.index.selection import select
from longlook.index.store import FORMAT, Store, lend, pack
from longlook.spans import Span
from longlook.video import Frame, VideoFile
from longlook.video.cells import Cell, nearest, split

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip

COARSE, FINE = 6.0, 1.0
"""Seconds between samples. Coarse ones are mostly keyframes; a 2-second event always holds a fine one."""
SPARSE = (750.0, 150.0, 30.0)
"""Each takes the middle one of every five samples of the next, so the next finds that one done."""
_CHUNK_SAMPLES = 20
_REMEMBERED = 48  # pictures that a frame is compared with before it counts as new


def chunk_seconds(step: float) -> float:
    """The stretch that is saved at once. The fine pass has the coarse one's chunks."""
    return _CHUNK_SAMPLES * max(step, COARSE)


def chunks(step: float, start: float, end: float) -> range:
    return range(int(start // chunk_seconds(step)), math.ceil(end / chunk_seconds(step)))


class Part:
    def __init__(self, file: VideoFile, model: "Siglip", start: float, end: float) -> None:
        """`start` and `end` bound what is wanted, in the file's own times."""
        self.file, self.start, self.end, self._model = file, start, end, model
        self._readings: dict[tuple[float, int], Reading] = {}

    @cached_property
    def store(self) -> Store:
        return Store(cache.entry("index", FORMAT, self.file.fingerprint, self._model.revision))

    def sampled(self, step: float) -> list[Span]:
        """How much of what is wanted has been sampled at this step or a finer one."""
        return spans.clip(self._finished(step), self.start, self.end)

    def missing(self, step: float) -> list[int]:
        gaps = spans.gaps(self.sampled(step), self.start, self.end)
        return sorted({chunk for gap in gaps for chunk in chunks(step, *gap)})

    async def read(self, step: float, chunk: int, deadline: float) -> bool:
        """Decode a chunk for `add`. Returns False if the deadline came first; what was read is kept."""
        if (step, chunk) not in self._readings:
            cells = await asyncio.to_thread(self._cells, step, chunk)
            self._readings[step, chunk] = await asyncio.to_thread(Reading, self.file, cells)
        return await self._readings[step, chunk].go_on(deadline)

    async def add(self, step: float, chunk: int, deadline: float) -> bool:
        """Returns whether that was done before the deadline."""
        patience = -1 if math.isinf(deadline) else max(0.0, deadline - time.monotonic())
        try:
            async with AsyncFileLock(self.store.path.with_suffix(".lock"), patience):
                if chunk in self.missing(step):  # another run may have done it meanwhile
                    if not await self.read(step, chunk, deadline):
                        return False
                    await self._keep(step, chunk, self._readings[step, chunk].frames())
        except Timeout:
            return False
        self._readings.pop((step, chunk), None)
        return True

    async def _keep(self, step: float, chunk: int, frames: list[Frame]) -> None:
        start, end = self._span(step, chunk)
        chosen = await asyncio.to_thread(select, frames, step, self.store.latest(end, _REMEMBERED))
        jobs = [*chosen.wholes, *chosen.details]
        vectors = map(pack, await self._model.embed_pictures([image for _, image in jobs]) if jobs else [])
        for picture, _ in chosen.wholes:
            picture.vector = next(vectors)
        for picture, _ in chosen.details:
            picture.detail = next(vectors)
        for picture, lender in chosen.loans:
            picture.vector = lend(lender)
        outdated = (start, end if step <= COARSE else start)  # a sparse chunk may hold finer ones
        changed = [picture for picture, _ in [*jobs, *chosen.loans]]
        await asyncio.to_thread(self.store.save, step, chunk, outdated, changed, chosen.repeats)

    def _finished(self, step: float) -> list[Span]:
        done = self.store.done() if self._model.revision else []
        return spans.merge(self._span(*chunk) for chunk in done if chunk[0] <= step)

    def _span(self, step: float, chunk: int) -> Span:
        return chunk * chunk_seconds(step), min((chunk + 1) * chunk_seconds(step), self.file.duration)

    def _cells(self, step: float, chunk: int) -> list[Cell]:
        start, end = self._span(step, chunk)
        if step == FINE and chunk:
            start -= FINE  # to see a change at the very start of the chunk
        cells = split(start, end, math.ceil((end - start) / step))
        if step <= COARSE:
            return cells
        unseen = spans.gaps(self._finished(COARSE), start, end)
        return [self._coarse_cell(cell) for cell in cells if spans.clip(unseen, *cell)]

    def _coarse_cell(self, wide: Cell) -> Cell:
        """The one that holds the keyframe nearest to the middle, or else the middle itself."""
        keys = self.file.reader.layout.entries
        key = keys[nearest(keys, wide.middle)]
        aim = key if wide.holds(key) else wide.middle
        cells = self._cells(COARSE, int(max(0, aim) // chunk_seconds(COARSE)))
        return min(cells, key=lambda cell: (not cell.holds(aim), abs(cell.middle - aim)))
