"""Sets of pixels, and the boxes around them."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from longlook.boxes import Box

Mask = NDArray[np.bool_]

_NEAR = 4  # pixels; pieces about this close are one region


def grown(mask: Mask, pixels: int = 1) -> Mask:
    mask = mask.copy()
    for _ in range(pixels):
        for lines in (mask, mask.T):
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
    return mask


def worn(mask: Mask, pixels: int = 1) -> Mask:
    return ~grown(~mask, pixels)


def solid(mask: Mask, thickness: int = 1) -> Mask:
    """Without specks and lone lines. Lines that lie close together, as in print, stay."""
    return mask & grown(worn(grown(mask), thickness + 1), thickness)


def regions(mask: Mask) -> Iterator[Mask]:
    """The pieces that hang together."""
    rows, columns = (np.arange(length) // _NEAR for length in mask.shape)
    left = np.zeros((rows[-1] + 1, columns[-1] + 1), bool)
    ys, xs = mask.nonzero()
    left[rows[ys], columns[xs]] = True
    while left.any():
        region = np.zeros_like(left)
        region.flat[left.argmax()] = True
        while (wider := grown(region) & left).sum() > region.sum():
            region = wider
        left &= ~region
        yield mask & region[rows][:, columns]


def bounds(mask: Mask) -> Box:
    (height, width), (ys, xs) = mask.shape, mask.nonzero()
    return (
        int(xs.min()) / width,
        int(ys.min()) / height,
        int(xs.max() + 1) / width,
        int(ys.max() + 1) / height,
    )


def window(box: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns that a box touches."""
    (left, top, right, bottom), (height, width) = box, shape[-2:]
    rows = slice(int(top * height), math.ceil(bottom * height))
    return rows, slice(int(left * width), math.ceil(right * width))


def padded(box: Box, share: float, least: float = 0.01) -> Box:
    """Wider on each side by a share of its own size."""
    left, top, right, bottom = box
    across, down = max(least, share * (right - left)), max(least, share * (bottom - top))
    return max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down)


def area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def overlap(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the larger."""
    shared = max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])
    return area(shared) / min(area(one), area(other))
