"""A file's sound, on the player's clock."""

import math
from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np
from av.stream import Discard
from numpy.typing import NDArray

from longlook.video.cells import Cell
from longlook.video.demuxer import Demuxer
from longlook.video.file import VideoFile
from longlook.video.layout import Indexed

Samples = NDArray[np.float32]

_STRAY = 3.0  # seconds that sound may be stored before or after its picture
_SLIP = 0.025  # smaller gaps and overlaps are rounding, and mending them would click
_RUN = 1.0  # seconds resampled at once: frame by frame, it costs more than decoding


def stereo(demuxer: Demuxer, file: VideoFile, part: Cell, rate: int) -> Iterator[Samples]:
    """Exactly the part's samples: silence fills gaps and overlaps are cut, so sound stays with picture."""
    written, total = 0, round((part.end - part.start) * rate)
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
    for time, run in _runs(_decoded(demuxer, file, part)):
        if _kind(run) not in resamplers:
            resamplers[_kind(run)] = av.AudioResampler("fltp", "stereo", rate)
        for batch in resamplers[_kind(run)].resample(run):
            samples, gap = (
                np.asarray(batch.to_ndarray(), np.float32),
                round((time - part.start) * rate) - written,
            )
            if abs(gap) > _SLIP * rate or not written:
                yield from _silence(gap, rate)
                samples, written = samples[:, max(0, -gap) :], written + max(0, gap)
            samples = samples[:, : total - written]
            written, time = written + samples.shape[1], time + batch.samples / rate
            yield samples
    yield from _silence(total - written, rate)


def mono(samples: Samples) -> Samples:
    """A microphone that is wired backwards into one channel would cancel out of a plain sum."""
    left, right = np.nan_to_num(samples, posinf=0, neginf=0) / 2
    together, apart = left + right, left - right
    mixed: Samples = apart if np.square(apart).sum() > 10 * np.square(together).sum() else together
    return mixed


def _decoded(demuxer: Demuxer, file: VideoFile, part: Cell) -> Iterator[tuple[float, av.AudioFrame]]:
    """From a little before a part to its end, with the time of each frame."""
    layout, time = file.reader.layout, math.nan
    only_sound = isinstance(layout, Indexed) and part.end >= file.duration
    for packet in layout.packets(demuxer, file.reader.entry_before(part.start - _STRAY), sound=True):
        if not packet.sound and only_sound:  # neither its times nor its end depend on the picture
            demuxer.picture.discard = Discard.all
        if not packet.sound and packet.time > part.end + _STRAY and not time < part.end - _STRAY:
            return
        if not packet.sound or packet.data is None:
            continue
        time = time if math.isnan(packet.time) else packet.time
        with suppress(av.FFmpegError):  # damaged sound becomes silence
            for frame in packet.data.decode():
                if time < part.end:
                    yield time, frame
                time += frame.samples / frame.sample_rate
        if part.end < time < part.end + _STRAY:
            return


def _runs(frames: Iterator[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, av.AudioFrame]]:
    """Frames that follow on from each other, joined."""
    queue, start, kind = av.AudioFifo(), math.nan, None
    for time, frame in frames:
        length = queue.samples / frame.sample_rate
        if _kind(frame) != kind or length >= _RUN or abs(time - start - length) > _SLIP:
            if run := queue.read():
                yield start, run
            queue, start, kind = av.AudioFifo(), time, _kind(frame)
        frame.pts = None
        queue.write(frame)
    if run := queue.read():
        yield start, run


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    """Broadcasts change it midway."""
    return frame.format.name, frame.layout.name, frame.sample_rate


def _silence(count: int, rate: int) -> Iterator[Samples]:
    return (np.zeros((2, min(rate, count - done)), np.float32) for done in range(0, count, rate))
