"""A box in any frame, and how it looks at a moment when someone may be in the way."""

import numpy as np

from longlook.boxes import Box
from longlook.index.watch.contrast import Contrast
from longlook.index.watch.masks import Mask, padded, regions, solid, window
from longlook.index.watch.pixels import Pixels, gain, gap, pixels, steady
from longlook.video import Frame, Video

_Look = tuple[Pixels, Mask]
"""A picture, and where it holds still."""

_REACHES = (60, 12, 2)  # seconds around a moment, in which to see past whoever is in the way
_ASIDE = 20  # seconds on one side of it, when the change itself is on the other
_AT_AN_EDGE = 3  # seconds just inside the recording, when it has none on that side
_RESTING = 0.01  # of the box and its surroundings, enough for a pointer or a clock to move in
_SMALLEST = 0.001  # of the box
_NO_NOISE, _DIFFERS, _PLAIN = 0.02, 1.25, 5  # as `gap` measures
_FEWEST = 8  # pixels that differ plainly. It takes more that differ faintly


class Place:
    def __init__(self, video: Video, box: Box, start: float, end: float) -> None:
        self.video, self._ends = video, (start, end)
        self.size = round(np.clip(80 / max(box[2] - box[0], box[3] - box[1]), 480, 960))
        frame = video.frame_at(start, self.size)
        self._shape, self._light = frame.image.size, _thumbnail(frame)
        inside = np.zeros(self._shape[::-1], bool)
        inside[window(box, inside.shape)] = True
        self._window = window(padded(box, 0.3), inside.shape)
        self._inside, self.area = inside[self._window], int(inside.sum())

    def see(self, frame: Frame) -> Pixels:
        """The box and its surroundings, lit as at the start."""
        rows, columns = self._window
        part = frame.image.resize(self._shape).crop((columns.start, rows.start, columns.stop, rows.stop))
        return pixels(part, part.size) * gain(_thumbnail(frame), self._light)

    def contrast(self) -> Contrast | None:
        """What differs most between the start and the end, apart from light and passers-by."""
        start, end = self._ends
        old = self._usual(start) or self._aside(start, -_ASIDE)
        new = self._usual(end) or self._aside(end, _ASIDE)
        if found := self._difference(old or self._exact(start), new or self._exact(end)):
            return found
        # A dialog box is as brief as a passer-by, but it keeps perfectly still.
        if (not old or self._rests(start)) and (not new or self._rests(end)):
            return self._difference(self._exact(start), self._exact(end))
        return None

    def _usual(self, time: float) -> _Look | None:
        """The look that it has both before a time and after it, whatever crosses it in between."""
        for reach in _REACHES:
            if reach < 3 * (self._ends[1] - self._ends[0]):
                seen = self._across(7, time - reach, time + reach)
                is_same = len(seen) > 5 and not self._difference(steady(seen[:3], 2), steady(seen[-3:], 2))
                if is_same and (look := steady(seen, 4))[1].mean() > 0.8:
                    return look
        return None

    def _aside(self, time: float, seconds: float) -> _Look | None:
        """If something moves there at a time, the look that it kept on one side of that time."""
        if self._rests(time):
            return None
        start, end = sorted([time, time + seconds])
        seen = self._across(5, min(start, self.video.duration - _AT_AN_EDGE), max(end, _AT_AN_EDGE))
        return look if len(seen) > 3 and (look := steady(seen, 3))[1].mean() > 0.9 else None

    def _exact(self, time: float) -> _Look:
        return self.see(self.video.frame_at(time, self.size)), self._inside

    def _rests(self, time: float) -> bool:
        """For a second before a time, or a second after it."""
        times = np.clip(time + np.linspace(-1, 1, 5), 0, self.video.duration)
        seen = [self.see(frame) for frame in self.video.frames_at(times, self.size)]
        moved = [(gap(picture, seen[2]) > 1).mean() > _RESTING for picture in seen]
        before, after = time >= 1, time + 1 <= self.video.duration  # whether there is such a second
        return (before and not any(moved[:2])) or (after and not any(moved[3:]))

    def _across(self, count: int, start: float, end: float) -> list[Pixels]:
        start, end = max(0, start), min(self.video.duration, end)
        return list(map(self.see, self.video.sample(count, start, end, self.size))) if start < end else []

    def _difference(self, old: _Look, new: _Look) -> Contrast | None:
        (before, held), (after, holds) = old, new
        apart = gap(before, after)
        found = regions(solid((apart > _DIFFERS) & held & holds & self._inside))
        # In a camera's noise, the encoder leaves faint specks. A screen has none, and may have faint text.
        weights = np.interp(apart, (_DIFFERS, _PLAIN), (0 if np.median(apart) > _NO_NOISE else 1, 1))
        large = (one for one in found if one.sum() > _SMALLEST * self.area and weights[one].sum() > _FEWEST)
        contrasts = (Contrast(before, after, region) for region in large)
        things = (contrast for contrast in contrasts if not contrast.is_light())
        return max(things, key=lambda thing: thing.strength, default=None)


def _thumbnail(frame: Frame) -> Pixels:
    return pixels(frame.image, (96, 64))
