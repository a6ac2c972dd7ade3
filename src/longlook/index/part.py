"""One file's share of an index: what is stored for it, and how to add a chunk."""

import asyncio
import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from filelock import AsyncFileLock

from longlook import spans
from longlook.index.selection import select
from longlook.index.store import Store, pack
from longlook.spans import Span
from longlook.video import Frame, VideoFile

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip

COARSE, FINE = 6.0, 1.0
"""Seconds between samples. Coarse ones are mostly keyframes; a 2-second event always holds a fine one."""
SIZE = 448  # twice what the model sees, for crops
_CHUNK = 120.0
_REMEMBERED = 48  # pictures that a frame is compared with before it counts as new


@dataclass(frozen=True)
class Part:
    file: VideoFile
    store: Store
    start: float
    """This and `end` bound what is wanted, in the file's own times."""
    end: float

    def missing(self, step: float) -> list[int]:
        chunks = range(int(self.start // _CHUNK), math.ceil(self.end / _CHUNK))
        return sorted(set(chunks) - self.store.done(step))

    def covered(self) -> list[Span]:
        return spans.clip(spans.merge(map(self._span, self.store.done(COARSE))), self.start, self.end)

    async def add(self, step: float, chunk: int, model: "Siglip") -> None:
        async with AsyncFileLock(self.store.path.with_suffix(".lock")):
            if chunk in self.store.done(step):  # another run did it meanwhile
                return
            start, end = self._span(chunk)
            lead = FINE if step == FINE and chunk else 0  # to see a change at the very start of the chunk
            frames = await asyncio.to_thread(self._every, step, start - lead, end)
            chosen = await asyncio.to_thread(select, frames, step, self.store.latest(end, _REMEMBERED))
            jobs = [*chosen.wholes, *chosen.details]
            vectors = map(pack, await model.embed_pictures([image for _, image in jobs]) if jobs else [])
            for picture, _ in chosen.wholes:
                picture.vector = next(vectors)
            for picture, _ in chosen.details:
                picture.detail = next(vectors)
            self.store.save(step, chunk, (start, end), [picture for picture, _ in jobs], chosen.repeats)

    def _span(self, chunk: int) -> Span:
        return chunk * _CHUNK, min((chunk + 1) * _CHUNK, self.file.duration)

    def _every(self, step: float, start: float, end: float) -> list[Frame]:
        """A frame for each `step` seconds. Where a recording holds one frame still, it is repeated."""
        count = math.ceil((end - start) / step)
        frames = self.file.sample(count, start, end, size=SIZE, keep=False)
        times = [frame.time for frame in frames]
        cell_ends = np.linspace(start, end, count + 1)[1:]
        return [frames[after - 1] for cell_end in cell_ends if (after := bisect_left(times, cell_end))]
