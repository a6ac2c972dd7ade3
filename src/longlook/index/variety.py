"""The frames of a stretch that differ most from each other, which brings out rare sights with no model."""

import math

import numpy as np
from numpy.typing import NDArray

from longlook import events
from longlook.index.changes import GRID, Signature, signature
from longlook.spans import Span
from longlook.video import Video
from longlook.video.cells import split

_STEP = 0.25  # seconds between samples, until there would be too many
_MAX_SAMPLES = 1280
_BATCH = 32
_ALIKE = 0.5  # levels out of 255, as the root of the mean square: compression noise


def most_varied(video: Video, span: Span, count: int) -> tuple[list[float], list[float]]:
    """The positions of up to `count` such frames, each where first seen, and of all that were compared."""
    samples = min(_MAX_SAMPLES, math.ceil((span[1] - span[0]) / _STEP))
    batches = split(*span, math.ceil(samples / _BATCH))
    seen: dict[float, Signature] = {}
    for done, batch in enumerate(batches, 1):
        frames = video.sample(math.ceil(samples / len(batches)), *batch, size=4 * GRID)
        seen |= {frame.position: signature(frame.image).ravel() for frame in frames}
        events.progress("Comparing frames", done, len(batches))
    positions = sorted(seen)
    chosen = (
        _farthest(np.array([seen[position] for position in positions], np.float32), count) if seen else []
    )
    return [positions[number] for number in sorted(chosen)], positions


def _farthest(looks: NDArray[np.float32], count: int) -> list[int]:
    """Start with the first, then keep taking the one that is least like all those taken."""

    def distances(number: int) -> NDArray[np.float32]:
        return np.asarray(np.sqrt(np.square(looks - looks[number]).mean(axis=1)))

    chosen, nearest = [0], distances(0)
    while len(chosen) < count and nearest.max() > 2 * _ALIKE:
        chosen.append(int(np.argmax(distances(int(nearest.argmax())) <= _ALIKE)))
        nearest = np.minimum(nearest, distances(chosen[-1]))
    return chosen
