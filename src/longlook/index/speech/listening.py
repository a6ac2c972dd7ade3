"""Going through a file's sound for its phrases."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from longlook.models.embedded.voice import RATE, Phrase, find_phrases
from longlook.spans import Span
from longlook.video import VideoFile
from longlook.video.audio import Samples, mono, stereo
from longlook.video.cells import Cell
from longlook.video.demuxer import Demuxer

_BLOCK = 30 * RATE
_UNSURE = 1.0  # seconds at the end of a block in which a phrase may be starting, or only pausing
_PROBES = (0.5 + np.arange(12) * 0.618) % 1  # evenly spread, however few there is time for
_PROBE, _PROBING = 4.0, 0.3  # seconds of sound in each, and of work for all


def listen(file: VideoFile, start: float, end: float) -> Iterator[tuple[list[Phrase], float]]:
    """Block by block: its phrases, and the time up to which all are now known. No phrase crosses that."""
    rest = np.zeros(0, np.float32)
    for block, last in _blocks(file, start, end):
        sound = np.concatenate([rest, block])
        phrases = find_phrases(sound, start)
        if last:
            yield phrases, end
            return
        sure = start + len(sound) / RATE - _UNSURE
        reached = min([sure, *(phrase.start for phrase in phrases if phrase.end > sure)])
        yield [phrase for phrase in phrases if phrase.end <= sure], reached
        rest, start = sound[round((reached - start) * RATE) :], reached


def _blocks(file: VideoFile, start: float, end: float) -> Iterator[tuple[Samples, bool]]:
    """Mono sound, and whether it is the last."""
    held, count = [np.zeros((2, 0), np.float32)], 0
    with closing(Demuxer(file.path)) as demuxer:
        for samples in stereo(demuxer, file, Cell(start, end), RATE):
            if count >= _BLOCK:
                yield mono(np.concatenate(held, axis=1)), False
                held, count = [], 0
            held.append(samples)
            count += samples.shape[1]
    yield mono(np.concatenate(held, axis=1)), True


def share_spoken(stretches: Sequence[tuple[VideoFile, Span]]) -> float:
    """How much of them is speech, judging by a few short samples."""
    edges = np.cumsum([0, *(end - start for _, (start, end) in stretches)])
    heard = spoken = 0.0
    deadline = time.monotonic() + _PROBING
    for place in _PROBES * edges[-1] if stretches else []:
        number = int(np.searchsorted(edges, place)) - 1
        file, (first, end) = stretches[number]
        start = first + float(place - edges[number])
        for phrases, reached in listen(file, start, min(end, start + _PROBE)):
            heard, spoken = heard + reached - start, spoken + sum(phrase.seconds for phrase in phrases)
        if time.monotonic() > deadline:
            break
    return spoken / heard if heard else 0.0
