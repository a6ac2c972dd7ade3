"""The lines on a frame, with the models run only on what is new and stands still."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from longlook.index.screen.clocks import Clocks, tells_time
from longlook.index.screen.ink import Rect, blots, compare, covering, united
from longlook.models.embedded import ocr
from longlook.models.embedded.ocr import Corners, Pixels

REMEMBERED = 2000  # lines: a few hundred slides
_EASY_HEIGHT = 20  # pixels. Taller text is found in a smaller picture


@dataclass(frozen=True, eq=False)
class Reading:
    """A line, with the pixels that it was read from."""

    text: str
    rect: Rect
    pixels: Pixels
    anchor: Rect
    """Its widest blot, by which it is known again anywhere on the screen."""


class Eye:
    def __init__(self, known: Iterable[Reading]) -> None:
        self.clocks = Clocks()
        self.unsaved: list[Reading] = []
        self._known = deque(known, REMEMBERED)
        self._blank = np.zeros((0, 0), np.uint8)
        """The picture as it last was, wherever the models have looked and found no text."""

    def read(
        self,
        time: float,
        pixels: Pixels,
        soon: Callable[[], Pixels],
        earlier: Sequence[Reading],
        later: Sequence[Reading],
        checkpoint: Callable[[], None],
    ) -> list[Reading]:
        """`soon` gives a frame a moment away. `earlier` and `later` are the lines of the looks around."""
        if self._blank.shape != pixels.shape:
            self._blank = np.zeros_like(pixels)

        def still(rect: Rect) -> bool:
            return compare(rect.of(pixels), rect.of(soon())).same

        stayed = [line for line in earlier if _stays(line, pixels, still)]
        lines = completed(stayed, later, pixels)
        found = blots(pixels)
        for blot in self._unexplained(found, lines, pixels, time):
            if not any(blot.share_in(line.rect) > 0.9 for line in lines):
                lines = _apart([*lines, *self._recall(blot, pixels)])
        new = [blot for blot in self._unexplained(found, lines, pixels, time) if still(blot.grown(2, 2))]
        for region in _regions(new, [*found, *(line.rect for line in lines)], pixels):
            checkpoint()
            for rect, corners in _whole_lines(region, pixels, new):
                checkpoint()
                if line := self._recognise(pixels, rect, corners, found):
                    self.clocks.notice(time, line.text, line.rect)
                    lines = [line, *(other for other in lines if not other.rect.meets(line.rect))]
        if new:
            read = covering((line.rect for line in lines), pixels)
            np.copyto(self._blank, pixels, where=covering((b.grown(6, 6) for b in new), pixels) > read)
        return lines

    def _unexplained(
        self, found: Sequence[Rect], lines: Sequence[Reading], pixels: Pixels, time: float
    ) -> list[Rect]:
        """The blots that are not in a line or a clock, and have not already proved to be no text."""
        taken = covering([*(line.rect.grown(2, 1) for line in lines), *self.clocks.places(time)], pixels)
        unexplained = []
        for blot in found:
            if np.count_nonzero(blot.of(taken).mean(axis=0) < 0.6) < min(blot.height, blot.width) / 2:
                continue
            around = blot.grown(2, 2)
            now = around.of(pixels)
            if not compare(np.where(around.of(taken), now, around.of(self._blank)), now).same:
                unexplained.append(blot)
        return unexplained

    def _recall(self, blot: Rect, pixels: Pixels) -> list[Reading]:
        """The known line that this blot belongs to, as on a slide that came back or a page that scrolled."""
        width, height = blot.width, blot.height
        for line in reversed(self._known):
            anchor = line.anchor
            if abs(anchor.width - width) > 2 or abs(anchor.height - height) > 2:
                continue
            for shift in {(0, 0), (blot.left - anchor.left, blot.top - anchor.top)}:
                rect = line.rect.moved(*shift)
                if rect.meets(blot) and compare(line.pixels, rect.of(pixels)).same:
                    return [replace(line, rect=rect, anchor=anchor.moved(*shift))]
        return []

    def _recognise(
        self, pixels: Pixels, rect: Rect, corners: Corners, found: Sequence[Rect]
    ) -> Reading | None:
        text = ocr.recognise(pixels, corners).lstrip("•·●▪■ ")
        if len(text) < 2 and not text.isdigit():  # a lone letter is nearly always some round or upright thing
            return None
        anchor = max(filter(rect.meets, found), key=lambda blot: blot.width)
        line = Reading(text, rect, rect.of(pixels).copy(), anchor)
        self._known.append(line)
        self.unsaved.append(line)
        return line


def completed(lines: Sequence[Reading], others: Sequence[Reading], pixels: Pixels) -> list[Reading]:
    """A frame's `lines`, and those of another frame that it shows too."""
    return _apart([*lines, *(line for line in others if compare(line.pixels, line.rect.of(pixels)).same)])


def _whole_lines(region: Rect, pixels: Pixels, new: Sequence[Rect]) -> list[tuple[Rect, Corners]]:
    """The lines that hold new blots. Over a busy picture, only a part of a line may have made a blot."""
    smallest = min(blot.height for blot in new if blot.share_in(region))
    scale = 1.5 if smallest < 10 else float(np.clip(_EASY_HEIGHT / smallest, 0.4, 1))
    while True:
        located = (corners + region[:2] for corners in ocr.locate(region.of(pixels), scale))
        boxed = ((Rect.around(corners).within(pixels), corners.astype(np.float32)) for corners in located)
        lines = [(rect, corners) for rect, corners in boxed if any(map(rect.meets, new))]
        cut = [rect for rect, _ in lines if _reaches_a_side(rect, region, pixels)]
        if not cut:
            return lines
        wider = [rect.grown(rect.width + 4 * rect.height, rect.height // 2) for rect in cut]
        region = Rect.around(np.reshape([region, *wider], (-1, 2))).within(pixels)


def _reaches_a_side(line: Rect, region: Rect, pixels: Pixels) -> bool:
    spaced = line.grown(line.height // 2, 0).within(pixels)
    return spaced.left < region.left or spaced.right > region.right


def _stays(line: Reading, pixels: Pixels, still: Callable[[Rect], bool]) -> bool:
    """A line also stays while something small, such as the pointer, is passing over it."""
    likeness = compare(line.pixels, line.rect.of(pixels))
    return likeness.same or (likeness.kept > 0.75 and not tells_time(line.text) and not still(line.rect))


def _apart(lines: Iterable[Reading]) -> list[Reading]:
    """Of lines in one place the widest, since a line that grew still shows its beginning."""
    kept: list[Reading] = []
    for line in sorted(dict.fromkeys(lines), key=lambda line: -line.rect.width):
        if not any(line.rect.meets(other.rect) for other in kept):
            kept.append(line)
    return kept


def _regions(new: Sequence[Rect], others: Sequence[Rect], pixels: Pixels) -> list[Rect]:
    """Where to look for lines: around the new blots, and along whatever else may be of the same line."""
    if not new:
        return []
    rows, rest = [], set(others) - set(new)
    waiting = list(new)
    while waiting:
        rect = waiting.pop()
        rows.append(row := rect.grown(min(2 * rect.height, 80), 0))
        beside = {other for other in rest if other.share_in(row) and _level(other, row)}
        waiting += beside
        rest -= beside
    # Twice, since a region inside another's bounds would be read again.
    return united(united((row.grown(8, 8) for row in rows), pixels), pixels)


def _level(a: Rect, b: Rect) -> bool:
    return abs(a.top - b.top) + abs(a.bottom - b.bottom) < max(a.height, b.height) * 0.6
