"""One file's share of the on-screen text: what is still to be read, and reading it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from longlook import spans
from longlook.index.screen.store import Shown, Store
from longlook.spans import Span
from longlook.video import VideoFile

if TYPE_CHECKING:
    from longlook.index.screen.eye import Eye

_CHUNK = 300.0  # seconds of video that one process has to itself
_SAVE_SECONDS = 3.0


@dataclass
class Part:
    file: VideoFile
    store: Store
    start: float
    """This and `end` bound what is wanted, in the file's own times."""
    end: float

    def covered(self) -> list[Span]:
        return spans.clip(self.store.done(), self.start, self.end)

    def missing(self) -> list[Span]:
        return spans.gaps(self.covered(), self.start, self.end)

    def read(self, checkpoint: Callable[[], None], advance: Callable[[float], None]) -> None:
        """Read all that is missing. `checkpoint` raises to stop it, and `advance` is told of seconds done."""
        while missing := self.missing():
            checkpoint()
            chunk = math.floor(missing[0][0] / _CHUNK)
            try:
                with FileLock(self.store.folder / f"{chunk}.lock", timeout=0.5):
                    # Another process may have done some of it meanwhile.
                    for span in spans.clip(self.missing(), chunk * _CHUNK, (chunk + 1) * _CHUNK):
                        self._read(*span, checkpoint, advance)
            except Timeout:
                continue
        self.__dict__.pop("_eye", None)  # a folder may have thousands of files

    @cached_property
    def _eye(self) -> "Eye":
        from longlook.index.screen.eye import Eye

        return Eye(self.store.readings())

    def _read(
        self, start: float, end: float, checkpoint: Callable[[], None], advance: Callable[[float], None]
    ) -> None:
        from longlook.index.screen.sweep import Sweep

        steps, reached = Sweep(self.file, self._eye, checkpoint).over(start, end), start
        while start < end:
            shown: list[Shown] = []
            due = time.monotonic() + _SAVE_SECONDS
            try:
                for position, lines in steps:
                    advance(position - reached)
                    reached = position
                    shown += lines
                    if time.monotonic() > due:
                        break
            finally:
                self.store.save((start, reached), shown, self._eye.unsaved)
                self._eye.unsaved.clear()
            start = reached
