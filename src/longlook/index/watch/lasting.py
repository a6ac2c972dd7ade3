"""Parts of a still camera's picture that change and stay changed.

Each pixel keeps the value on which it last settled. Passers-by and leaves never settle, and drifting light
moves that value only a little at a time, so what makes it jump is a thing that came or went.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from longlook.boxes import Box
from longlook.index.watch.contrast import Contrast, Kind
from longlook.index.watch.masks import Mask, area, bounds, grown, overlap, padded, regions, solid, window
from longlook.index.watch.pixels import Pixels, gain, gap, likeness, pixels, same_colour, slopes, steady
from longlook.spans import Span
from longlook.video import Video

_SIZE = 256
_SAMPLES_PER_DOUBLING = 8  # 47 for a minute, 121 for ten hours
_WINDOW, _AGREEING = 5, 4
_SMALLEST, _LARGEST = 0.001, 0.5  # of the picture
_SAME_VIEW = 0.4  # how alike the edges are
_TOGETHER = 3  # samples; a passer-by can delay part of a thing's settling
_SHADOW_STEP = 6  # pixels from one sample to the next
_LINE = 0.1  # of the height; a burned-in clock is lower
_CLOCK = 0.3  # of the width, from a clock's seconds to its date
_ASKEW = 0.015  # of the height, by which one digit may seem to stick out of the line
_TICKING = 0.4  # of the samples, in which the strokes of a clock's last digits differ
_EXAMINED = 32


@dataclass(frozen=True)
class Change:
    box: Box
    kind: Kind
    before: Span
    """While the box looked the old way, on the joined timeline. It changed after this and before `after`."""
    after: Span


@dataclass
class _Jump:
    mask: Mask
    first: int
    last: int
    """The windows in which its pixels settled anew."""


def lasting_changes(video: Video, span: Span, *, top: int = 8) -> list[Change]:
    """The plainest first. There are none if the camera moves."""
    return changes_in(video, span, (0, 0, 1, 1))[:top]


def changes_in(video: Video, span: Span, box: Box) -> list[Change]:
    if not _is_still(video, span):
        return []
    survey = _Survey(video, span)
    jumps = (jump for jump in survey.jumps() if overlap(bounds(jump.mask), box) > 0.5)
    changes = [change for jump in islice(jumps, _EXAMINED) if (change := survey.examine(jump))]
    return [_among(change, changes) for change in changes]


def _is_still(video: Video, span: Span) -> bool:
    """Most frames have their edges where the one before had them."""
    edges = [slopes(pixels(frame.image, (64, 48))) for frame in video.sample(9, *span, size=_SIZE)]
    return len(edges) > 1 and bool(np.median([likeness(*pair) for pair in pairwise(edges)]) > _SAME_VIEW)


def _among(change: Change, changes: Sequence[Change]) -> Change:
    """A look lasts from one change of its place to the next."""
    others = [other for other in changes if overlap(other.box, change.box) > 0.5]
    began = [other.after[0] for other in others if other.after[0] <= change.before[1]]
    ended = [other.before[1] for other in others if other.before[1] >= change.after[0]]
    return replace(
        change,
        before=(max([change.before[0], *began]), change.before[1]),
        after=(change.after[0], min([change.after[1], *ended])),
    )


class _Survey:
    def __init__(self, video: Video, span: Span) -> None:
        self._video, self._span = video, span
        start, end = span
        count = round(_SAMPLES_PER_DOUBLING * math.log2(max(4, end - start)))
        frames = video.sample(count, start, end, _SIZE)
        if (cell := (end - start) / count) > 20:  # a look that the span cuts short needs its samples too
            reach = max(60, cell / 2)
            frames += video.sample(6, start, start + reach, _SIZE) + video.sample(6, end - reach, end, _SIZE)
        images = {frame.position: frame.image for frame in frames}
        self._times, self._size = sorted(images), frames[0].image.size
        self._pictures = _lit_alike([pixels(images[time], self._size) for time in self._times])
        self._settled = list(_settle(self._pictures))

    def jumps(self) -> list[_Jump]:
        """Those that could be a thing, the plainest first."""
        pieces = []
        for number, jumped in enumerate(_jumped(self._settled), 1):
            if jumped.any() and not self._is_new_view(number, jumped):
                found = (region for region in regions(jumped) if region.mean() > _SMALLEST / 4)
                pieces += [_Jump(region, number, number) for region in found]
        jumps = [jump for jump in _joined(pieces) if jump.mask.mean() > _SMALLEST]
        digits = _ticking_digits(self._pictures)
        jumps = [jump for jump in jumps if not _is_in_a_clock(bounds(jump.mask), digits)]
        things = [jump for jump in jumps if not self._contrast(jump).is_light()]
        return sorted(things, key=lambda jump: -self._contrast(jump).strength / _company(jump, things))

    def examine(self, jump: _Jump) -> Change | None:
        """Place a jump between two samples, and look in between, where light would be seen to creep."""
        contrast = self._contrast(jump)
        states = [contrast.read(picture, 0.6) for picture in self._pictures[: jump.last + _WINDOW]]
        olds = [n for n, state in enumerate(states[: jump.first + _WINDOW - 1]) if state == "before"]
        if not olds or "after" not in states[olds[-1] :]:
            return None
        old, new = olds[-1], states.index("after", olds[-1])
        last, first = self._times[old], self._times[new]
        differing = jump.mask & (gap(self._pictures[old], self._pictures[new]) > 1)
        if differing.sum() < jump.mask.sum() / 2:
            return None
        step = Contrast(self._pictures[old], self._pictures[new], differing)
        if step.is_light(map(step.read, self._between(old, new))):
            return None
        start, end = self._span
        return Change(bounds(jump.mask), contrast.kind, (min(start, last), last), (first, end))

    def _between(self, old: int, new: int) -> Iterator[Pixels]:
        for frame in self._video.sample(7, self._times[old], self._times[new], _SIZE):
            picture = pixels(frame.image, self._size)
            yield picture * gain(picture, self._pictures[old])

    def _contrast(self, jump: _Jump) -> Contrast:
        before, after = self._settled[jump.first - 1], self._settled[jump.last]
        return Contrast(np.where(np.isnan(before), after, before), after, jump.mask)

    def _is_new_view(self, number: int, jumped: Mask) -> bool:
        """After a cut, a knock to the camera or a switch of the lights, no part can be compared."""
        if not 0.02 < jumped.mean() < _LARGEST:
            return bool(jumped.mean() >= _LARGEST)
        edges = (np.nan_to_num(slopes(picture)) for picture in self._settled[number - 1 : number + 1])
        return likeness(*edges) < _SAME_VIEW


def _ticking_digits(pictures: Sequence[Pixels]) -> list[Box]:
    """Low, filled patches that keep changing. Leaves, a busy path and a fluttering tape are other shapes."""
    ticking = grown(np.mean([gap(*pair) > 1 for pair in pairwise(pictures)], axis=0) > _TICKING)
    patches = ((region, bounds(region)) for region in regions(ticking))
    return [box for region, box in patches if box[3] - box[1] < _LINE and region.mean() > area(box) / 2]


def _is_in_a_clock(box: Box, digits: Sequence[Box]) -> bool:
    """The hour and the date do change and stay. They share a line with digits that never rest."""
    lines = (
        (left - _CLOCK, top - _ASKEW, right + _CLOCK, bottom + _ASKEW) for left, top, right, bottom in digits
    )
    return any(line[1] <= box[1] and box[3] <= line[3] and overlap(line, box) for line in lines)


def _lit_alike(pictures: Sequence[Pixels]) -> list[Pixels]:
    """Each is matched to its neighbour, since morning and evening have too little in common."""
    steps = [np.ones((3, 1, 1), np.float32), *(gain(later, earlier) for earlier, later in pairwise(pictures))]
    gains = np.cumprod(steps, axis=0)
    return [
        picture * factor for picture, factor in zip(pictures, gains / np.median(gains, axis=0), strict=True)
    ]


def _settle(pictures: Sequence[Pixels]) -> Iterator[Pixels]:
    """For each window of samples, every pixel's latest steady value, or NaN until it has had one."""
    settled = np.full_like(pictures[0], np.nan)
    for first in range(len(pictures) - _WINDOW + 1):
        usual, is_steady = steady(pictures[first : first + _WINDOW], _AGREEING)
        yield (settled := np.where(is_steady, usual, settled))


def _jumped(settled: Sequence[Pixels]) -> Iterator[Mask]:
    """Where each settled picture differs from the one before, but for the edges of shadows on the move."""
    jumped = [gap(*pair) > 1 for pair in pairwise(settled)]
    shaded = [mask & same_colour(*pair) for mask, pair in zip(jumped, pairwise(settled), strict=True)]
    paths = [grown(shade, _SHADOW_STEP) for shade in shaded]
    for number, (mask, shade) in enumerate(zip(jumped, shaded, strict=True)):
        neighbours = paths[max(0, number - 1) : number] + paths[number + 1 : number + 2]
        creeping = np.all([shade, *neighbours], axis=0) & ~solid(mask, _SHADOW_STEP // 2)
        yield solid(mask & ~creeping)


def _joined(pieces: Sequence[_Jump]) -> list[_Jump]:
    """Larger pieces take in the smaller ones that touch them at about the same time."""
    cores: list[tuple[Box, int, _Jump]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.mask.sum()):
        box = bounds(piece.mask)
        for core, when, jump in cores:
            if abs(piece.first - when) <= _TOGETHER and overlap(core, box):
                jump.mask |= piece.mask
                jump.first, jump.last = min(jump.first, piece.first), max(jump.last, piece.last)
                break
        else:
            cores.append((padded(box, 0), piece.first, piece))
    return [jump for _, _, jump in cores]


def _company(jump: _Jump, jumps: Sequence[_Jump]) -> float:
    """A place that keeps changing, such as a screen or a shadow's path, must not crowd out the rest."""
    near = padded(bounds(jump.mask), 0.2)
    return max(1, sum(other.mask[window(near, other.mask.shape)].any() for other in jumps) / 2)
