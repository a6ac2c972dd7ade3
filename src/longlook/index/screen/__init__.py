"""The text on a video's slides and screens, each line read once and kept with the times it was shown."""

import asyncio
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from longlook import cache, events, spans
from longlook.index import per_file
from longlook.index.screen.part import Part
from longlook.index.screen.store import FORMAT, Shown, Store
from longlook.index.subtitles.cues import Cue
from longlook.models.embedded import ocr
from longlook.spans import Span
from longlook.video import Video

__all__ = ["ScreenText"]

_TASK = "Reading on-screen text"
_COST = 0.02  # seconds for a second of video at a megapixel: between plain footage and a talk with slides
_TELLING = 120.0  # seconds of video read, after which their pace says more than that


class _Stopped(Exception):
    pass


class ScreenText:
    """Of a range of the joined timeline, with as much as was read before."""

    def __init__(self, video: Video, start: float = 0, end: float = math.inf) -> None:
        self._parts = [
            Part(file, Store(cache.entry("screen", FORMAT, file.fingerprint, ocr.MODELS)), *span)
            for file, span in per_file.split(video.files, start, end)
        ]
        self._read = self._spent = 0.0

    async def build(self, *, seconds: float = math.inf) -> bool:
        """Read what is still missing, for about `seconds` at most. Returns whether that was all of it."""
        if not self._missing():
            return True
        ocr.require()
        cancelled = threading.Event()
        work = asyncio.ensure_future(asyncio.to_thread(self._build, time.monotonic() + seconds, cancelled))
        try:
            await asyncio.shield(work)
        finally:
            cancelled.set()
            await work  # it saves what it has
        return not self._missing()

    def cues(self) -> list[Cue]:
        """A cue for each line, roughly in time order. Those that overlap a time are in reading order."""
        return [
            Cue(max(line.start, part.start), min(line.end, part.end), line.text).shifted(part.file.offset)
            for part in self._parts
            for line in _in_reading_order(part.store.shown(part.start, part.end))
        ]

    def covered(self) -> list[Span]:
        """What has been read, on the joined timeline."""
        return per_file.join((part.file, part.covered()) for part in self._parts)

    def seconds_needed(self) -> float:
        """Roughly how long `build` would take. It depends on how much text there is, which reading shows."""
        if not (missing := self._missing()):
            return 0.0
        if self._read > _TELLING:
            return missing * self._spent / self._read
        return _COST * sum(spans.length(part.missing()) * part.file.pixels / 1e6 for part in self._parts)

    def _missing(self) -> float:
        return sum(spans.length(part.missing()) for part in self._parts)

    def _build(self, deadline: float, cancelled: threading.Event) -> None:
        total, began = sum(part.end - part.start for part in self._parts), time.monotonic()
        earlier = total - self._missing() - self._read  # what other runs have read

        def checkpoint() -> None:
            if cancelled.is_set() or time.monotonic() >= deadline:
                raise _Stopped

        def advance(seconds: float) -> None:
            self._read += seconds
            events.progress(_TASK, earlier + self._read, total)

        events.progress(_TASK, earlier + self._read, total)
        try:
            with suppress(_Stopped):
                for part in self._parts:
                    part.read(checkpoint, advance)
                cache.trim()
        finally:
            self._spent += time.monotonic() - began
            events.progress(_TASK, total, total)


def _in_reading_order(lines: Sequence[Shown]) -> list[Shown]:
    """Each line, as it appears, goes just before the first of those on screen that is read after it."""
    backwards: list[int] = []
    on_screen: list[int] = []
    for number, line in enumerate(lines):
        on_screen = [other for other in on_screen if lines[other].end > line.start]
        key = ocr.reading_order(line.box)
        after = (n for n, other in enumerate(on_screen) if key < ocr.reading_order(lines[other].box))
        place = next(after, len(on_screen))
        backwards.insert(backwards.index(on_screen[place]) + 1 if place < len(on_screen) else 0, number)
        on_screen.insert(place, number)
    return [lines[number] for number in reversed(backwards)]
