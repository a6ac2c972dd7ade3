"""From two moments at which a place looks different to the two frames on either side of the change."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from longlook.errors import InputError
from longlook.index.watch.contrast import Contrast, State
from longlook.index.watch.lasting import Change, changes_in
from longlook.index.watch.masks import Box, Mask, padded, regions, solid, window
from longlook.index.watch.pixels import Pixels, gain, gap, pixels, steady
from longlook.spans import Span
from longlook.video import Frame, Video
from longlook.video.file import span

_LONG = 1200  # seconds, over which shadows move too far for the two ends to be compared
_REACHES = (60, 12, 2)  # seconds around a moment, in which to see past whoever is in the way
_CHECKS = (3, 10, 40)  # seconds beyond a change, at which it must still hold
_SLOW = 20  # seconds
_SMALLEST = 0.002  # of the box
_INSIDE = 1e-4  # seconds, to leave out a stretch's own first frame
_ROUNDS = 40


@dataclass(frozen=True)
class Transition:
    last: Frame
    """The last frame in which the box looks as it did at first."""
    first: Frame
    """The first in which it looks as it does at the end: the very next, unless it is hidden in between."""


def narrow(video: Video, box: Box, start: float, end: float) -> Transition | None:
    """When what differs most in a box changed, or None if it looks the same at both times."""
    if not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise InputError(f"{list(box)} is no box. Give left, top, right, bottom as fractions from 0 to 1.")
    start, end = span(start, end, video.duration)
    if end - start > _LONG:
        for change in changes_in(video, (start, end), box):
            if change.before[0] <= start and change.after[1] >= end:
                return narrow_change(video, change)
    return _narrow(video, box, (start, end))


def narrow_change(video: Video, change: Change) -> Transition | None:
    return _narrow(video, change.box, (change.before[1], change.after[0]))


def _narrow(video: Video, box: Box, whole: Span, retries: int = 2) -> Transition | None:
    place = _Place(video, box, whole[0])
    if not (contrast := place.contrast(*whole)):
        return None
    states = _search(place, contrast, whole)
    if not (found := _split(states)):
        return None
    last, first = found
    between = [state for time, state in states.items() if last < time < first]
    if first - last > _SLOW and "between" in between:
        # A shadow's edge that moved as well is less in the way when the two ends are closer.
        closer = _narrow(video, box, found, retries - 1) if retries and found != whole else None
        if closer and closer.first.position - closer.last.position <= _SLOW:
            return closer
        if contrast.is_light(between):
            return None
    return Transition(*video.frames_at(found))


class _Place:
    """A box and its surroundings in any frame, lit as at one moment."""

    def __init__(self, video: Video, box: Box, time: float) -> None:
        self.video = video
        self.size = round(np.clip(80 / max(box[2] - box[0], box[3] - box[1]), 480, 960))
        (frame,) = video.sample(1, max(0, time - 1), min(video.duration, time + 1), self.size)
        self._shape = frame.image.size
        self._light = self._thumbnail(frame)
        inside = np.zeros(self._shape[::-1], bool)
        inside[window(box, inside.shape)] = True
        self._window = window(padded(box, 0.3), inside.shape)
        self._inside = inside[self._window]

    def see(self, frame: Frame) -> Pixels:
        rows, columns = self._window
        part = frame.image.resize(self._shape).crop((columns.start, rows.start, columns.stop, rows.stop))
        return pixels(part, part.size) * gain(self._thumbnail(frame), self._light)

    def contrast(self, start: float, end: float) -> Contrast | None:
        reaches = [reach for reach in _REACHES if reach < end - start]
        for tried in range(len(reaches) or 1):  # a look too brief for one reach shows at a shorter one
            (before, held), (after, holds) = (self._look(time, reaches[tried:]) for time in (start, end))
            if contrast := self._difference(before, after, held & holds):
                return contrast
        return None

    def _look(self, time: float, reaches: list[int]) -> tuple[Pixels, Mask]:
        """How it looks at a time, and where that holds still. What comes and goes within reach is passing."""
        for reach in reaches:
            around = max(0, time - reach), min(self.video.duration, time + reach)
            seen = [self.see(frame) for frame in self.video.sample(7, *around, self.size)]
            if len(seen) < 6:
                continue
            (earlier, held), (later, holds) = steady(seen[:3], 2), steady(seen[-3:], 2)
            if not self._difference(earlier, later, held & holds):
                return steady(seen, 4)
        return self.see(self.video.frame_at(time, self.size)), np.ones_like(self._inside)

    def _difference(self, one: Pixels, other: Pixels, where: Mask) -> Contrast | None:
        """The part of the box that differs most, apart from light."""
        found = regions(solid((gap(one, other) > 1.25) & where & self._inside))
        large = (region for region in found if region.sum() > max(8, _SMALLEST * self._inside.sum()))
        contrasts = (Contrast(one, other, region) for region in large)
        things = (contrast for contrast in contrasts if not contrast.is_light())
        return max(things, key=lambda thing: thing.strength, default=None)

    @staticmethod
    def _thumbnail(frame: Frame) -> Pixels:
        return pixels(frame.image, (96, 64))


def _search(place: _Place, contrast: Contrast, whole: Span) -> dict[float, State]:
    """What the place shows in each of the frames that it takes to find the turn."""
    video, (start, end) = place.video, whole
    states: dict[float, State] = {}
    opened: set[Span] = set()

    def read(frames: list[Frame]) -> None:
        states.update({f.position: contrast.read(place.see(f)) for f in frames if f.position not in states})

    read(video.frames_at(whole, place.size))
    for _ in range(_ROUNDS):
        last, first = _split(states) or (min(states), max(states))
        gaps = list(pairwise(sorted(time for time in states if last <= time <= first)))
        # Whoever hides the place may only be passing, so the middle is searched too, though less finely.
        wanted = {*gaps[:1], *gaps[-1:], *((a, b) for a, b in gaps if b - a > (first - last) / 8)} - opened
        if not wanted:  # a coat of the right colour can pass for either look, but not for long
            checks = [(last - far, last - far / 2) for far in _CHECKS]
            checks += [(first + far / 2, first + far) for far in _CHECKS]
            if not (wanted := {(a, b) for a, b in checks if start <= a and b <= end} - opened):
                break
        for a, b in sorted(wanted):
            if b - a > 2 * _INSIDE:
                read(video.sample(3 if a in states else 1, a + _INSIDE, b, place.size))
        opened |= wanted
    return states


def _split(states: Mapping[float, State]) -> Span | None:
    """Of the turns from "before" to "after", the one that leaves the least time on the wrong side."""
    steps = list(pairwise(sorted(item for item in states.items() if item[1] in ("before", "after"))))
    leads = accumulate(
        (b - a) * (1 if old == "before" else -1) * (old == new) for (a, old), (b, new) in steps
    )
    turns = [
        (lead, a, b)
        for lead, ((a, old), (b, new)) in zip(leads, steps, strict=True)
        if (old, new) == ("before", "after")
    ]
    return max(turns)[1:] if turns else None
