"""Which frames show something new, judged on a small grid of mean colours.

Averaging over a block removes noise, and matching brightness and contrast removes drifting light.
A block that changes all the time, such as a clock, has to change much more before it counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from longlook.boxes import Box

Signature = NDArray[np.uint8]
Blocks = NDArray[np.bool_]
Levels = NDArray[np.float32]

GRID = 32  # 1% of a picture covers about 3 x 3 blocks, so at least 2 x 2 whole ones
_VISIBLE = 12  # levels out of 255
_USUAL_WITHIN = 10  # samples on each side that tell what is usual
_UNUSUAL = 3  # times the usual
_CLOCK_AREA = 0.04  # more of the picture than a burned-in clock takes
_DETAIL_SIDE = 10  # blocks; a change up to this size is too small to stand out in a whole frame
_NEARER, _MOST = 0.5, 0.8  # a picture shows a change if it is within half of it in most of its blocks


def signature(image: Image.Image) -> Signature:
    return np.asarray(image.resize((GRID, GRID), Image.Resampling.BOX))


def look_alike(one: Image.Image, other: Image.Image) -> bool:
    return not _solid(_distance(signature(one), signature(other)) > _VISIBLE).any()


@dataclass(frozen=True)
class Comparison:
    """A sample against each of some known pictures."""

    areas: NDArray[np.float64]
    """The share of the picture that differs visibly."""
    changed: Blocks
    explains: Blocks
    """It already shows most of what came with the sample."""

    @property
    def close(self) -> list[int]:
        """The pictures that look the same as a whole, closest first."""
        return [n for n in np.argsort(self.areas, kind="stable").tolist() if self.areas[n] < _CLOCK_AREA]

    @property
    def twin(self) -> int | None:
        return next((n for n in self.close if not self.changed[n].any()), None)

    @property
    def detail(self) -> Box | None:
        """Around all that differs from a close picture, if that is one small thing."""
        return next((box for n in self.close if (box := _around(self.changed[n]))), None)


class Changes:
    """What happens over a run of evenly spaced samples."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._signatures = np.stack(signatures)
        steps = _distance(self._signatures, np.concatenate([self._signatures[:1], self._signatures[:-1]]))
        self._steps, usual = steps, _usual(steps)
        self._tolerance = _VISIBLE + _UNUSUAL * _spread(usual)
        self._surprises = _solid(steps > self._tolerance)
        areas = self._surprises.mean(axis=(1, 2), dtype=np.float32)
        self._moving = (usual > _VISIBLE).mean(axis=(1, 2))
        # The more of the picture always moves, the larger a surprise has to be: 5% when all of it does.
        self.sudden: Blocks = areas > _UNUSUAL * _usual(areas) + 0.05 * self._moving**2
        """Per sample: it differs from the one before, much more than samples around there do."""

    def compare(self, sample: int, known: Sequence[Signature]) -> Comparison:
        distance = _distance(self._signatures[sample], np.array(known, np.uint8).reshape(-1, GRID, GRID, 3))
        surprising = self._surprises[sample]
        remaining = distance[:, :-1, :-1][:, surprising] / self._steps[sample, :-1, :-1][surprising]
        return Comparison(
            (distance > _VISIBLE).mean(axis=(1, 2)),
            _solid(distance > self._tolerance[sample]),
            (remaining < _NEARER).sum(axis=1) > _MOST * surprising.sum(),
        )

    def detail(self, sample: int) -> Box | None:
        """Around a small change that breaks a still camera's calm."""
        calm = self._moving[sample] < _CLOCK_AREA and not self.sudden[max(0, sample - 1)]
        return _around(self._surprises[sample]) if calm and self.sudden[sample] else None


def _around(blocks: Blocks) -> Box | None:
    rows, columns = np.nonzero(blocks)
    if not len(rows) or max(np.ptp(rows), np.ptp(columns)) + 2 > _DETAIL_SIDE:
        return None
    box = np.array([columns.min() - 2, rows.min() - 2, columns.max() + 4, rows.max() + 4])
    left, top, right, bottom = (box.clip(0, GRID) / GRID).tolist()
    return left, top, right, bottom


def _distance(new: Signature, old: Signature) -> Levels:
    """How far each block moved, after allowing for a modest change of light over the whole picture."""
    a, b = (
        x.reshape(*x.shape[:-3], GRID * GRID, 3).swapaxes(-1, -2).astype(np.float32, "C") for x in (new, old)
    )
    mean_a, mean_b = a.mean(-1, keepdims=True), b.mean(-1, keepdims=True)
    a, b = a - mean_a, b - mean_b
    gain = (((a * b).mean(-1, keepdims=True) + 1) / ((b * b).mean(-1, keepdims=True) + 1)).clip(0.8, 1.25)
    shift = mean_a - mean_b
    distance: Levels = np.abs(a - gain * b + shift - shift.clip(-25, 25)).max(-2)
    return distance.reshape(-1, GRID, GRID)


def _usual(series: Levels) -> Levels:
    """The running median over time, which a brief event does not move."""
    padding = [(_USUAL_WITHIN, _USUAL_WITHIN)] + [(0, 0)] * (series.ndim - 1)
    windows = sliding_window_view(np.pad(series, padding, "symmetric"), 2 * _USUAL_WITHIN + 1, axis=0)
    return np.sort(windows)[..., _USUAL_WITHIN]


def _spread(levels: Levels) -> Levels:
    """Give each block the largest value among its neighbours."""
    padded = np.pad(levels, [(0, 0), (1, 1), (1, 1)])
    rows = np.maximum(np.maximum(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
    return np.maximum(np.maximum(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:])


def _solid(changed: Blocks) -> Blocks:
    """The top left corners of 2 x 2 changed blocks. Anything thinner is a flicker or a digit."""
    rows = changed[:, :-1] & changed[:, 1:]
    return rows[..., :-1] & rows[..., 1:]
