"""One file's share of a transcript: what is stored for it, and how to add a stretch."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from filelock import AsyncFileLock, Timeout

from longlook import spans
from longlook.index.speech.listening import listen
from longlook.index.speech.store import Store
from longlook.index.speech.transcriber import Transcriber
from longlook.index.subtitles import Cue
from longlook.models.embedded.voice import Phrase
from longlook.models.embedded.whisper.windows import pack
from longlook.spans import Span
from longlook.video import VideoFile

_RUN_UP = 15.0  # longer than any phrase
_STRETCH = 1800.0  # seconds of video between saves, when little is said


@dataclass(frozen=True)
class Part:
    file: VideoFile
    store: Store
    start: float
    """This and `end` bound what is wanted, in the file's own times."""
    end: float

    def covered(self) -> list[Span]:
        return spans.clip(self._done(), self.start, self.end)

    def missing(self) -> list[Span]:
        return spans.clip(self._gaps(), self.start, self.end)

    def cues(self) -> list[Cue]:
        stored = self.store.cues() if self.file.has_sound else []
        return [cue for cue in stored if cue.end > self.start and cue.start < self.end]

    async def extend(self, transcriber: Transcriber, deadline: float) -> None:
        """Transcribe and save the next stretch, unless another process has the file until the deadline."""
        patience = -1 if deadline == math.inf else max(0.0, deadline - time.monotonic())
        try:
            async with AsyncFileLock(self.store.folder / "lock", timeout=patience):
                if gaps := self._gaps():
                    span, phrases = await self._gather(gaps[0], lambda: transcriber.windows_by(deadline))
                    cues = await transcriber.transcribe(phrases)
                    self.file.version.check()
                    self.store.save(span, cues)
        except Timeout:
            return

    def _gaps(self) -> list[Span]:
        """The whole of each untranscribed stretch that reaches into what is wanted."""
        gaps = spans.gaps(self._done(), 0.0, self.file.duration)
        return [gap for gap in gaps if spans.length(spans.clip([gap], self.start, self.end)) > 1e-3]

    def _done(self) -> list[Span]:
        return self.store.covered() if self.file.has_sound else [(0.0, self.file.duration)]

    async def _gather(self, gap: Span, room: Callable[[], int]) -> tuple[Span, list[Phrase]]:
        """A stretch that begins and ends between phrases, with as many windows as there is room for."""
        start = reached = max(gap[0], self.start)
        phrases: list[Phrase] = []
        blocks = listen(self.file, max(gap[0], start - _RUN_UP), gap[1])
        while block := await asyncio.to_thread(next, blocks, None):
            found, reached = block
            phrases += [phrase for phrase in found if phrase.end > start + 1e-6]
            windows, fitting = pack(phrase for phrase in phrases if phrase.start < self.end), room()
            if len(windows) > max(1, fitting):
                reached = windows[max(1, fitting)].phrases[0].start
                break
            if reached >= min(self.end, start + _STRETCH) or (reached > start and not fitting):
                break
        reached = min([reached, *(phrase.start for phrase in phrases if phrase.start >= self.end)])
        phrases = [phrase for phrase in phrases if phrase.start < reached]
        return (min([start, *(phrase.start for phrase in phrases)]), reached), phrases
