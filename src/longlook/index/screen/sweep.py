"""Going through a stretch of one file: keyframes first, and every second only where the text changed."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from longlook.index.screen.bursts import Bursts
from longlook.index.screen.eye import Eye, Reading, completed
from longlook.index.screen.store import Shown
from longlook.models.embedded.ocr import Pixels
from longlook.video import VideoFile
from longlook.video.cells import Cell, split
from longlook.video.file import readable

COARSE, FINE = 10.0, 1.0
"""Seconds between looks."""
_AT_ONCE = 4  # coarse frames, which decode side by side
_MOMENT = 0.3  # seconds for which text must stand still to be read
_SCREENFUL = 3  # lines. With this many, the picture is likely a screen, and a slight burst is worth a look
_SLIGHT_BURST, _BURST = 1.5, 4.0

Picture = tuple[float, Pixels]


@dataclass(frozen=True)
class _Look:
    time: float
    lines: list[Reading]
    pixels: Pixels


@dataclass(frozen=True)
class Sweep:
    file: VideoFile
    eye: Eye
    checkpoint: Callable[[], None]
    """Raises when it is time to stop."""

    def over(self, start: float, end: float) -> Iterator[tuple[float, list[Shown]]]:
        """Step by step: how far it has got, and what was shown since the step before."""
        bursts = Bursts(self.file, start, end)
        last: _Look | None = None
        for time, pixels in self._coarse(start, end):
            if last and time <= last.time:
                continue
            look = self._look((max(time, start), pixels), last.lines if last else [])
            last = last or _Look(start, [], np.zeros_like(pixels))
            if look.time > last.time:
                # In a noisy picture a line may be noticed late, which is no change.
                looks = [last := replace(last, lines=completed(last.lines, look.lines, last.pixels))]
                if self._eventful(last, look, bursts):
                    looks += self._fine(last, look)
                    # Once more, since a line that came meanwhile may be under the pointer by now.
                    look = self._look((time, pixels), looks[-1].lines, look.lines)
                yield look.time, list(self._shown(looks, look.time))
            last = look
        yield end, list(self._shown([last], end)) if last else []

    def _coarse(self, start: float, end: float) -> Iterator[Picture]:
        cells = [Cell(start, start), *split(start, end, math.ceil((end - start) / COARSE)), Cell(end, end)]
        for first in range(0, len(cells), _AT_ONCE):
            yield from self._pictures(cells[first : first + _AT_ONCE])

    def _eventful(self, before: _Look, after: _Look, bursts: Bursts) -> bool:
        """Whether the text changed between two looks, if only to change back."""
        if (texts := self._texts(before)) != self._texts(after):
            return True
        times = bursts.between(before.time, after.time, _SLIGHT_BURST if len(texts) >= _SCREENFUL else _BURST)
        # A dialog may take a moment to fade in.
        cells = [Cell(time, time + FINE) for time in times if time + FINE < after.time]
        return any(
            self._texts(self._look(picture, after.lines)) != texts for picture in self._pictures(cells)
        )

    def _fine(self, before: _Look, after: _Look) -> Iterator[_Look]:
        cells = split(before.time, after.time, math.ceil((after.time - before.time) / FINE))
        pictures = [picture for picture in self._pictures(cells) if before.time < picture[0] < after.time]
        last = before
        for number, picture in enumerate(pictures, 1):
            following = pictures[number][1] if number < len(pictures) else None
            last = self._look(picture, last.lines, after.lines, following)
            yield last

    def _look(
        self,
        picture: Picture,
        earlier: Sequence[Reading],
        later: Sequence[Reading] = (),
        following: Pixels | None = None,
    ) -> _Look:
        time, pixels = picture

        @cache
        def soon() -> Pixels:
            if following is not None:
                return following
            moment = float(np.clip(1 / self.file.fps, _MOMENT, FINE))
            other = time + moment if time + moment < self.file.duration else max(0, time - moment)
            return next((pixels for _, pixels in self._pictures([Cell(other, other)])), pixels)

        self.checkpoint()
        return _Look(time, self.eye.read(time, pixels, soon, earlier, later, self.checkpoint), pixels)

    def _pictures(self, cells: Sequence[Cell]) -> list[Picture]:
        self.checkpoint()
        frames = readable([(self.file, cell) for cell in cells], None, keep=False)
        return [(frame.time, np.asarray(frame.image.convert("L"))) for frame in frames]

    def _lines(self, look: _Look) -> list[Reading]:
        return [line for line in look.lines if not self.eye.clocks.holds(line.text, line.rect)]

    def _texts(self, look: _Look) -> Counter[str]:
        return Counter(line.text for line in self._lines(look))

    def _shown(self, looks: Sequence[_Look], end: float) -> Iterator[Shown]:
        for look, until in zip(looks, [*(look.time for look in looks[1:]), end], strict=True):
            for line in self._lines(look) if until > look.time else []:
                (left, top, right, bottom), (height, width) = line.rect, look.pixels.shape
                box = left / width, top / height, right / width, bottom / height
                yield Shown(look.time, until, line.text, box)
