"""Tone mapping. HDR pictures look grey and washed out when their numbers are read as ordinary RGB."""

from functools import cache

import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray
from PIL.ImageFilter import Color3DLUT

TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

_STEPS = 52
_WHITE_NITS = 203
_KNEE = 0.6
_LUMA_2020 = np.array([0.2627, 0.6780, 0.0593])
_FROM_2020_TO_709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)

Colours = NDArray[np.float64]


@cache
def tone_map(transfer: int) -> Color3DLUT:
    """A table from PQ or HLG in BT.2020 to ordinary BT.709. Only highlights are compressed."""
    signal = np.indices((_STEPS,) * 3).reshape(3, -1).T[:, ::-1] / (_STEPS - 1)  # red changes fastest
    nits = _pq_nits(signal) if transfer == ColorTrc.SMPTE2084 else _hlg_nits(signal)
    light = (nits / _WHITE_NITS @ _FROM_2020_TO_709.T).clip(0)
    # All channels are scaled by the brightest one's factor, which keeps the hue.
    peak = light.max(axis=1, keepdims=True).clip(_KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    light *= (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak
    return Color3DLUT(_STEPS, (light ** (1 / 2.4)).astype(np.float32))


def _pq_nits(signal: Colours) -> Colours:
    """SMPTE ST 2084."""
    power = signal ** (1 / 78.84375)
    nits: Colours = 10000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578
    )
    return nits


def _hlg_nits(signal: Colours) -> Colours:
    """ITU-R BT.2100, on a display of 1000 nits."""
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    nits: Colours = 1000 * scene * (scene @ _LUMA_2020)[:, None] ** 0.2
    return nits
