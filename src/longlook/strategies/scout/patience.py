"""How long indexing may keep the user from an answer."""

import time
from collections.abc import Sequence

from longlook.index import Source
from longlook.index.subtitles import Cue
from longlook.run import Run
from longlook.spans import Span

_AT_LEAST = 20.0  # seconds for a stretch that is asked for by name, when patience has run out


class Patience:
    def __init__(self, run: Run, seconds: float) -> None:
        self._run, self._wait, self._left = run, seconds, seconds
        self.unfinished: set[Source] = set()
        """What was wanted and is not all indexed yet."""

    async def build(self, sources: Sequence[Source]) -> bool:
        """Index while patience lasts. Returns whether nothing is missing."""
        started = time.monotonic()
        complete = await self._run.known.build(sources, max(0, self._left))
        self._left -= time.monotonic() - started
        self.unfinished = self.unfinished - set(sources) if complete else self.unfinished | set(sources)
        return complete

    async def words(self, source: Source, span: Span) -> list[Cue]:
        started = time.monotonic()
        cues = await self._run.known.words(source, span, max(_AT_LEAST, self._left))
        self._left -= time.monotonic() - started
        if self._run.known.unconsulted(source, span):
            self.unfinished.add(source)
        return cues

    def may_go_on(self) -> bool:
        return bool(self.unfinished) and not self._run.ledger.exhausted

    async def go_on(self, longer: float) -> None:
        """The user has a provisional answer, so index some more, that many times as long as before."""
        self._left = self._wait = longer * self._wait
        await self.build(sorted(self.unfinished))
