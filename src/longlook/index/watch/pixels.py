"""Comparing pictures that were taken in different light."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from longlook.index.watch.masks import Mask

Pixels = NDArray[np.float32]
"""Channels, rows and columns, from 0 to about 255."""
Levels = NDArray[np.float32]

_NOISE = 6  # levels
_VISIBLE = 0.08  # of the brightness
_MAX_GAIN = 4
_MAX_TINT = 1.5
_STEEP = 0.08
_GREY = 0.15  # shade is a little bluer than sunlight


def pixels(image: Image.Image, size: tuple[int, int]) -> Pixels:
    """`size` is given because the files of a folder may differ in theirs."""
    return np.asarray(image.resize(size, Image.Resampling.BOX)).transpose(2, 0, 1).astype(np.float32, "C")


def gap(one: Pixels, other: Pixels) -> Levels:
    """How far apart each pixel is, where 1 is just visible.

    The brightest channel sets the scale, since encoders are careless with the dim ones of a strong colour.
    """
    brightness = (one + other).max(axis=-3) / 2
    apart: Levels = np.abs(one - other).max(axis=-3) / (_NOISE + _VISIBLE * brightness)
    return apart


def same_colour(one: Pixels, other: Pixels) -> Mask:
    """Where one is only a lighter or darker version of the other."""
    dimmed = one * (other.sum(axis=0) + 1) / (one.sum(axis=0) + 1)
    return gap(dimmed, other) < 0.5 + _GREY * gap(one, other)


def gain(picture: Pixels, like: Pixels) -> Pixels:
    """What to multiply each channel by, to light most of a picture like another."""
    ratios = np.median((like[:, ::4, ::4] + 1) / (picture[:, ::4, ::4] + 1), axis=(1, 2), keepdims=True)
    overall = np.median(ratios)
    tint = (ratios / overall).clip(1 / _MAX_TINT, _MAX_TINT)
    return np.asarray(tint * overall.clip(1 / _MAX_GAIN, _MAX_GAIN), np.float32)


def median(pictures: Sequence[Pixels]) -> Pixels:
    """An exchange sort of whole pictures, which for a handful is ten times as fast as `np.median`."""
    rows = list(pictures)
    for settled in range(len(rows) // 2 + 1):
        for other in range(settled + 1, len(rows)):
            pair = rows[settled], rows[other]
            rows[settled], rows[other] = np.minimum(*pair), np.maximum(*pair)
    return rows[len(rows) // 2]


def steady(pictures: Sequence[Pixels], least: int) -> tuple[Pixels, Mask]:
    """The usual picture, and where at least so many agree with it."""
    usual = median(pictures)
    return usual, np.sum([gap(picture, usual) < 0.75 for picture in pictures], axis=0) >= least


def slopes(picture: Pixels) -> Levels:
    """Each channel's relative steps down and across. Even light does not alter them."""
    level = np.log(picture + 16)
    return np.concatenate([np.diff(level, axis=axis, append=level.take([-1], axis)) for axis in (1, 2)])


def likeness(one: Levels, other: Levels) -> float:
    """The cosine between two sets of slopes. They are capped, or black bars would outweigh the picture."""
    one, other = one.clip(-_STEEP, _STEEP), other.clip(-_STEEP, _STEEP)
    return float((one * other).sum() / (np.sqrt((one**2).sum() * (other**2).sum()) + 1e-9))
