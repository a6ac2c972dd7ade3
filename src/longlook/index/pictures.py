"""The picture index: built coarse to fine in chunks that are each saved, then searched by description."""

import asyncio
import math
import time
from typing import TYPE_CHECKING, Self

from longlook import cache, events, spans
from longlook.index.moments import Moment
from longlook.index.part import COARSE, FINE, Part
from longlook.index.search import search
from longlook.index.store import FORMAT, Store
from longlook.models import embedded
from longlook.spans import Span
from longlook.video import Video

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip


class PictureIndex:
    def __init__(self, video: Video, model: "Siglip", start: float = 0, end: float = math.inf) -> None:
        self._video, self._model = video, model
        self._parts = [
            Part(file, Store(cache.entry("index", FORMAT, file.fingerprint, model.revision)), *wanted)
            for file in video.files
            for wanted in spans.clip([(start - file.offset, end - file.offset)], 0, file.duration)
        ]

    @classmethod
    async def open(cls, video: Video, start: float = 0, end: float = math.inf) -> Self:
        """The index of a range of the joined timeline, with as much as was built before."""
        return await asyncio.to_thread(lambda: cls(video, embedded.open_search_model(), start, end))

    async def build(self, *, coarse: bool = False, seconds: float = math.inf) -> bool:
        """Do what is still missing, for about `seconds` at most. Returns whether that was all of it."""
        deadline = time.monotonic() + seconds
        passes = {COARSE: "Indexing, coarse pass"} | ({} if coarse else {FINE: "Indexing, fine pass"})
        for step, task in passes.items():
            missing = [(part, chunk) for part in self._parts for chunk in part.missing(step)]
            if not missing:
                continue
            try:
                for finished, (part, chunk) in enumerate(missing):
                    if time.monotonic() >= deadline:
                        return False
                    events.progress(task, finished, len(missing))
                    await part.add(step, chunk, self._model)
            finally:
                events.progress(task, len(missing), len(missing))
            await asyncio.to_thread(cache.trim)
        return True

    def covered(self) -> list[Span]:
        """What can be searched, on the joined timeline."""
        return spans.merge(
            (part.file.offset + start, part.file.offset + end)
            for part in self._parts
            for start, end in part.covered()
        )

    async def search(self, query: str, top: int, *, refine: bool = True) -> list[Moment]:
        """Distinct moments that match a description, best first. `refine` embeds close rivals exactly."""
        return await search(self._video, self._parts, self._model, query, top, refine)
