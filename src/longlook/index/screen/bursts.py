"""When something may have appeared between two keyframes, told from the packets' sizes with no decoding."""

import math
from contextlib import closing

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from longlook.video import VideoFile
from longlook.video.demuxer import Demuxer

_USUAL_WITHIN = 10  # seconds on each side
_SLACK_BYTES = 150  # less than a short word takes
_KEYFRAME_JITTER = 0.05


class Bursts:
    def __init__(self, file: VideoFile, start: float, end: float) -> None:
        self._start = start
        self._news = np.zeros(math.ceil(end - start))
        """For each second, the most bytes that one frame added."""
        self._times = np.zeros_like(self._news)
        key_size = 0
        with closing(Demuxer(file.path)) as demuxer:
            for packet in file.reader.layout.packets(demuxer, file.reader.entry_before(start)):
                if packet.time >= end + 1:
                    break
                news = size = 0 if packet.data is None else packet.data.size
                if packet.key:  # it holds the whole picture again, so only a change of size is news
                    news = round(abs(size - key_size) - size * _KEYFRAME_JITTER) if key_size else 0
                    key_size = size
                if start <= packet.time < end and news > self._news[second := int(packet.time - start)]:
                    self._news[second], self._times[second] = news, packet.time
        padded = np.pad(self._news, _USUAL_WITHIN, "symmetric")
        self._usual = np.median(sliding_window_view(padded, 2 * _USUAL_WITHIN + 1), axis=1)

    def between(self, start: float, end: float, times_usual: float) -> list[float]:
        """The times of the frames that took so many times the usual bytes."""
        sudden = self._news > self._usual * times_usual + _SLACK_BYTES
        return [time for time in self._times[sudden].tolist() if start < time < end]
