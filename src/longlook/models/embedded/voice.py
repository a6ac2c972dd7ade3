"""Where someone speaks, by Silero VAD. It needs no torch."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longlook.extras import require
from longlook.video.audio import Samples

RATE = 16_000
_STEP, _CONTEXT = 512, 64  # the samples that one verdict is about, and those before them that it sees
_SILENT = 3e-4  # -70 dB
_LEVEL, _MAX_GAIN = 0.5, 30.0
_SURE, _POSSIBLE = 0.5, 0.3

# In steps of 32 ms.
_PAUSE = 8
_SHORTEST, _LONGEST = 8, 400
_MARGIN = 8  # soft beginnings and endings lie outside what the model is sure of
_BREATH = 32  # a pause up to this long is kept whole


@dataclass(frozen=True, eq=False)
class Phrase:
    """Speech from one pause to the next."""

    start: float
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    @property
    def end(self) -> float:
        return self.start + self.seconds


def find_phrases(sound: Samples, start: float) -> list[Phrase]:
    """Those in some mono sound that begins at `start`. Quiet ones are made louder."""
    peak = float(np.abs(sound).max(initial=0))
    if peak < _SILENT:
        return []
    sound = sound * np.float32(min(_LEVEL / peak, _MAX_GAIN))
    return [
        Phrase(start + first * _STEP / RATE, sound[first * _STEP : last * _STEP].copy())
        for first, last in spoken(_chances(sound))
    ]


def spoken(chances: NDArray[np.float32]) -> list[tuple[int, int]]:
    """Ranges of steps, in order and never overlapping, from each step's chance of being speech."""
    possible = np.flatnonzero(chances > _POSSIBLE)
    runs = np.split(possible, np.flatnonzero(np.diff(possible) > _PAUSE) + 1)
    found = [(int(run[0]), int(run[-1]) + 1) for run in runs if (chances[run] > _SURE).sum() >= _SHORTEST]
    widened = [[max(0, first - _MARGIN), min(len(chances), last + _MARGIN)] for first, last in found]
    for before, after in itertools.pairwise(widened):
        if after[0] - before[1] <= _BREATH - 2 * _MARGIN:
            before[1] = after[0] = (before[1] + after[0]) // 2
    return [piece for first, last in widened for piece in _short(chances, first, last)]


def _short(chances: NDArray[np.float32], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Speech with no pause is cut where it is least like speech."""
    while last - first > _LONGEST:
        low, high = first + _LONGEST // 4, min(first + _LONGEST, last - _LONGEST // 4)
        cut = low + int(chances[low:high].argmin())
        yield first, cut
        first = cut
    yield first, last


def _chances(sound: Samples) -> NDArray[np.float32]:
    padded = np.pad(sound, (_CONTEXT, -len(sound) % _STEP))
    steps = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + _STEP)[::_STEP]
    state = np.zeros((1, 1, 128), np.float32)
    (chances,) = _model().run(["speech_probs"], {"input": steps.copy(), "h": state, "c": state})
    return np.ravel(chances)


@cache
def _model() -> Any:
    require("local", "Transcribing speech")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Importing silero_vad would load torch, and limit it to one thread for the whole process.
    path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
