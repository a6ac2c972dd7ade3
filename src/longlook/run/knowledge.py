"""What the index knows of a run's stretch of video, built no further than the run's time allows."""

import asyncio
from collections.abc import Sequence
from itertools import chain

from longlook import events, spans
from longlook.index import SOURCES, Index, Moment, Source
from longlook.index.subtitles import Cue
from longlook.run.budget import Ledger
from longlook.spans import Span

_TO_LOOK = 45.0  # seconds that indexing leaves for looking at what was found, if the budget is that long


class Knowledge:
    def __init__(self, index: Index, span: Span, ledger: Ledger) -> None:
        self.index, self._span, self._ledger = index, span, ledger
        self.consulted: dict[Source, list[Span]] = {source: [] for source in SOURCES}
        """The stretches that a search or a reading went through."""
        self.picture_step: float | None = None
        """The seconds between the samples that the last search of pictures went through."""

    async def build(self, sources: Sequence[Source] = SOURCES, seconds: float = float("inf")) -> bool:
        """Index for that long at most. Returns whether nothing is missing."""
        return await self._build(self.index, sources, seconds)

    async def search(self, query: str, top: int, sources: Sequence[Source] = SOURCES) -> list[Moment]:
        """The best matches in what is indexed so far."""
        moments = await self.index.search(query, top, sources=sources)
        self._consult(sources, self._span)
        if "picture" in sources:
            self.picture_step = self.index.picture_step()
        found = [{"position": moment.position, "score": moment.score} for moment in moments]
        events.emit(
            "search", query=query, moments=found, searched=spans.merge(chain(*self.consulted.values()))
        )
        return moments

    async def words(self, source: Source, span: Span, seconds: float = float("inf")) -> list[Cue]:
        """What is said, or written on the screen, in a stretch. It is indexed for `seconds` at most."""
        index = self.index
        await self._build(index.within(*span), [source], seconds)
        self._consult([source], span)
        return (await asyncio.to_thread(index.speech if source == "speech" else index.screen)).between(*span)

    async def whole_speech(self) -> list[Cue]:
        """The subtitles or the finished transcript, if they cover the range and so cost no wait."""
        covered = (await asyncio.to_thread(self.index.covered))["speech"]
        return [] if spans.gaps(covered, *self._span) else (await asyncio.to_thread(self.index.speech)).cues

    def unconsulted(self, source: Source, span: Span) -> list[Span]:
        return spans.gaps(self.consulted[source], *span)

    async def _build(self, index: Index, sources: Sequence[Source], seconds: float) -> bool:
        ledger = self._ledger
        allowed = max(0, ledger.seconds_left() - min(_TO_LOOK, 0.3 * ledger.budget.seconds))
        building = asyncio.create_task(index.build(sources=sources, seconds=min(seconds, allowed)))
        try:
            while not (building.done() or ledger.hurry.is_set()):
                await asyncio.wait([building], timeout=0.1)
        finally:
            building.cancel()
        if building.done() and building.result():
            return True
        if allowed <= seconds or ledger.hurry.is_set():
            ledger.refuse("seconds")
        return False

    def _consult(self, sources: Sequence[Source], span: Span) -> None:
        covered = self.index.covered()
        for source in sources:
            self.consulted[source] = spans.merge(self.consulted[source] + spans.clip(covered[source], *span))
