"""What can be told of text without a model: where it may be, and whether it is still the same."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from longlook.models.embedded.ocr import Pixels

_EDGE = 40  # levels out of 255, across two pixels
_CALM = 10
_LETTER_GAP = 13  # pixels
_MARGIN = 4


class Rect(NamedTuple):
    """In pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, points: NDArray[np.number]) -> Self:
        return cls(*map(round, [*points.min(axis=0), *points.max(axis=0)]))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def of(self, pixels: Pixels) -> Pixels:
        left, top, right, bottom = self
        return pixels[max(0, top) : max(0, bottom), max(0, left) : max(0, right)]

    def grown(self, across: int, down: int) -> Self:
        return type(self)(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def moved(self, across: int, down: int) -> Self:
        return type(self)(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def within(self, pixels: Pixels) -> Self:
        height, width = pixels.shape
        return type(self)(
            max(0, self.left), max(0, self.top), min(width, self.right), min(height, self.bottom)
        )

    def share_in(self, other: "Rect") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return width * height / (self.width * self.height) if width > 0 and height > 0 else 0.0

    def meets(self, other: "Rect") -> bool:
        """Whether the smaller of the two lies mostly in the larger."""
        return max(self.share_in(other), other.share_in(self)) > 0.6


def blots(pixels: Pixels) -> list[Rect]:
    """Clusters of strokes that may be words: dense and shaped like a line, or on a plain background."""
    contrast = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8)).view(np.uint8)
    edges = (contrast > _EDGE).view(np.uint8)
    rules = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones((max(pixels.shape) // 32 * 2 + 1, 1), np.uint8))
    edges -= rules.view(np.uint8)  # a table's or a window's border would join the lines beside it
    joined = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((1, _LETTER_GAP), np.uint8))
    found = []
    for rect in _clusters(joined, narrowest=4, lowest=6):
        if (density := _share(rect.of(edges))) < 0.08:
            continue
        ring = rect.grown(0, _MARGIN)
        bands = [ring._replace(bottom=rect.top - 1), ring._replace(top=rect.bottom + 1)]
        around = np.concatenate([band.of(contrast) for band in bands])
        lined = rect.width > 2 * rect.height and density > 0.25 and _share(around > _EDGE) < density / 4
        if lined or _share(around > _CALM) < 0.1 or _is_on_paper(ring.of(pixels)):
            found.append(rect)
    return found


def _is_on_paper(pixels: Pixels) -> bool:
    """Whether much of a patch has one shade, as in a tight paragraph or a table, which leave no margin."""
    counts = np.bincount(pixels.ravel(), minlength=256)
    return bool(np.convolve(counts, np.ones(5)).max() > 0.45 * pixels.size)


def united(rects: Iterable[Rect], pixels: Pixels) -> list[Rect]:
    """The bounds of each group of rectangles that touch."""
    return _clusters(covering(rects, pixels))


def covering(rects: Iterable[Rect], pixels: Pixels) -> Pixels:
    """A mask of the picture that is 1 inside the rectangles."""
    mask = np.zeros_like(pixels)
    for rect in rects:
        rect.of(mask)[:] = 1
    return mask


class Likeness(NamedTuple):
    same: bool
    """Not one character differs."""
    kept: float
    """The share of strokes that are in both."""


def compare(old: Pixels, new: Pixels) -> Likeness:
    """Only strong edges count, so noise, light and a background that moves behind a caption do not."""
    if old.shape != new.shape or min(old.shape) < 3:
        return Likeness(False, 0.0)
    a, b = _slopes(old), _slopes(new)
    steepest = np.maximum(np.abs(a), np.abs(b))
    strong = steepest > max(_EDGE, steepest.max()) * 0.45
    changed = strong & (np.abs(a - b) > steepest * 0.7)
    side = min(old.shape)
    in_a_character = np.convolve(changed.sum(axis=(0, 1)), np.ones(side // 2), "same").max()
    return Likeness(bool(in_a_character < max(3, side / 8)), float(1 - changed.sum() / max(1, strong.sum())))


def _slopes(pixels: Pixels) -> NDArray[np.int16]:
    levels = pixels.astype(np.int16)
    return np.stack([levels[1:-1, 2:] - levels[1:-1, :-2], levels[2:, 1:-1] - levels[:-2, 1:-1]])


def _clusters(mask: cv2.typing.MatLike, narrowest: int = 1, lowest: int = 1) -> list[Rect]:
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    bounds = (cv2.boundingRect(outline) for n, outline in enumerate(outlines) if nesting[0, n, 3] < 0)
    return [
        Rect(left, top, left + width, top + height)
        for left, top, width, height in bounds
        if width >= narrowest and height >= lowest
    ]


def _share(mask: NDArray[np.generic]) -> float:
    return np.count_nonzero(mask) / max(1, mask.size)
