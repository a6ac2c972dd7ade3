"""The picture index: built sparse to fine in chunks that are each saved, then searched."""

import asyncio
import math
import time
from functools import cached_property
from typing import TYPE_CHECKING

from PIL.Image import Image

from longlook import cache, events, spans
from longlook.background import together
from longlook.index import per_file
from longlook.index.moments import Moment
from longlook.index.part import COARSE, FINE, SPARSE, Part, chunks
from longlook.index.reading import decoding_work
from longlook.index.search import search
from longlook.models import embedded
from longlook.spans import Span
from longlook.video import Video
from longlook.video.pool import CORES

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip

_FEWEST_SAMPLES = 40  # a sparse pass with fewer says too little
_OVERVIEW_SAMPLES = 300
_TASKS = {COARSE: "Indexing, coarse pass", FINE: "Indexing, fine pass"}
_LOAD_SECONDS = 4.0
_DECODED = {COARSE: 0.1, FINE: 1.0}  # of the work of playing the whole video
_SAMPLE_WORK = {COARSE: 0.1, FINE: 0.02}  # core-seconds, on average over footage of which some is still


class PictureIndex:
    def __init__(self, video: Video, start: float = 0, end: float = math.inf) -> None:
        """The index of a range of the joined timeline, with as much as was built before."""
        self._video, self._start, self._end = video, start, min(end, video.duration)
        sparse = [step for step in SPARSE if self._end - start >= _FEWEST_SAMPLES * step]
        self._steps = [*sparse, COARSE, FINE]

    @property
    def first_step(self) -> float:
        """That of the best overview that takes under a minute, which comes before any other work."""
        length = self._end - self._start
        quick = [step for step in self._steps if step in SPARSE and length <= _OVERVIEW_SAMPLES * step]
        return min(quick, default=self._steps[0])

    async def build(self, *, coarse: bool = False, seconds: float = math.inf) -> bool:
        """Do what is still missing, for about `seconds` at most. Returns whether that was all of it."""
        return await self.build_to(COARSE if coarse else FINE, seconds)

    async def build_to(self, finest: float, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        for step in self._steps[: self._steps.index(finest) + 1]:
            missing = await asyncio.to_thread(self._missing, step)
            if missing and not (time.monotonic() < deadline and await self._add(step, missing, deadline)):
                return False
        return True

    async def _add(self, step: float, missing: list[tuple[Part, int]], deadline: float) -> bool:
        if not self._model.revision:
            await asyncio.to_thread(self._model.download)
        task = _TASKS.get(step, "Indexing, sparse pass")
        total = sum(len(chunks(step, part.start, part.end)) for part in self._parts)
        try:
            for finished, (part, chunk) in enumerate(missing):
                events.progress(task, total - len(missing) + finished, total)
                # Decoding the next chunk meanwhile fills the time in which a core would idle.
                ahead = [later.read(step, n, deadline) for later, n in missing[finished + 1 : finished + 2]]
                added, *_ = await together(part.add(step, chunk, deadline), *ahead)
                if not added or (ahead and time.monotonic() >= deadline):
                    return False
        finally:
            events.progress(task, total, total)
        await asyncio.to_thread(cache.trim)
        return True

    def seconds_needed(self, *, coarse: bool = False) -> float:
        """Roughly, on this machine's cores. How much will be embedded is only known afterwards."""
        work = 0.0
        for part in self._parts:
            for step in (COARSE,) if coarse else (COARSE, FINE):
                if left := spans.length(spans.gaps(part.sampled(step), part.start, part.end)):
                    work += _SAMPLE_WORK[step] * left / step + decoding_work(part.file, _DECODED[step] * left)
        return work and _LOAD_SECONDS + work / CORES

    def covered(self) -> list[Span]:
        """What has had its coarse pass, on the joined timeline."""
        return per_file.join((part.file, part.sampled(COARSE)) for part in self._parts)

    def step(self) -> float | None:
        """No two neighbouring samples of the range are much further apart than this many seconds."""
        steps = (FINE, COARSE, *reversed(SPARSE))
        return next((step for step in steps if not any(part.missing(step) for part in self._parts)), None)

    async def search(self, query: str | Image, top: int, *, refine: bool = True) -> list[Moment]:
        """Distinct moments that match a description or a picture, best first.

        `refine` embeds close rivals exactly.
        """
        parts = await asyncio.to_thread(lambda: [part for part in self._parts if part.sampled(math.inf)])
        return await search(self._video, parts, self._model, query, top, refine) if parts else []

    def _missing(self, step: float) -> list[tuple[Part, int]]:
        return [(part, chunk) for part in self._parts for chunk in part.missing(step)]

    @cached_property
    def _model(self) -> "Siglip":
        return embedded.open_search_model()

    @cached_property
    def _parts(self) -> list[Part]:
        wanted = per_file.split(self._video.files, self._start, self._end)
        return [Part(file, self._model, *span) for file, span in wanted]
