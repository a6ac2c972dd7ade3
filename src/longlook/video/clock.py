"""Turns the timestamps that a scan finds, or their absence, into the player's clock."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

import av
import numpy as np
from numpy.typing import NDArray

from longlook import events
from longlook.video.demuxer import Demuxer, Packet

_JUMP_BACK, _JUMP_AHEAD = -0.5, 10.0
_WITHOUT_DISPLAY_TIMES = ("avi", "asf")  # FFmpeg guesses them, and not always well
_PACKETS_TO_SEE_REORDERING = 120
_PACKETS_PER_REPORT = 500


class Clock:
    """Follows a file's packets from the start, and joins the pieces where its timestamps jump."""

    def __init__(self, demuxer: Demuxer) -> None:
        self.hidden: list[int] = []
        """The numbers of the picture packets that a player does not show."""
        self.sound_end = 0.0
        self.last_length = demuxer.frame_seconds
        self._demuxer = demuxer
        self._count = 0
        self._shift = 0.0
        self._latest = self._seam = -math.inf
        self._stamp = math.nan

    def hear(self, packet: Packet) -> None:
        end = packet.time + self._shift + self._demuxer.length(packet)
        # Sound that is far ahead belongs to a piece whose first picture has not come yet.
        if end < max(self._latest, self.sound_end, 0) + _JUMP_AHEAD:
            self.sound_end = max(self.sound_end, end)

    def show(self, packet: Packet) -> float:
        """The time of the next picture packet, or NaN if the container gives none."""
        data, demuxer = packet.data, self._demuxer
        assert data is not None
        if not self._count and data.dts is not None and demuxer.picture.start_time in (None, data.dts):
            # The container has only decoding times, and FFmpeg's guesses from them run late.
            self._shift = (data.dts - (data.pts or data.dts)) * demuxer.tick
        if not math.isnan(packet.time) and data.pts is not None:
            stamp = (data.pts if data.dts is None else data.dts) * demuxer.tick
            if self._jumps(packet, stamp - self._stamp):
                self._seam = self._latest + self.last_length
                self._shift = self._seam - packet.time
            self._stamp = math.nan if data.dts is None else stamp
        time = packet.time + self._shift
        if time > self._latest:
            self._latest, self.last_length = time, demuxer.length(packet)
        if data.is_discard or time < self._seam - 1e-6:
            self.hidden.append(self._count)
        self._count += 1
        return time

    def _jumps(self, packet: Packet, step: float) -> bool:
        """A new piece starts on a keyframe, with no sound in the gap. Else it is a still, or a dropout."""
        gap = min(step, packet.time + self._shift - max(self._latest, self.sound_end))
        return step < _JUMP_BACK or (self._demuxer.times_may_jump and packet.key and gap > _JUMP_AHEAD)


def in_display_order(demuxer: Demuxer, stated: NDArray[np.float64]) -> NDArray[np.float64]:
    """Complete and correct the packets' times where the container does not know which is shown when."""
    has_gaps = _has_gaps(stated)
    doubtful = has_gaps or demuxer.format in _WITHOUT_DISPLAY_TIMES or not (np.diff(stated) < 0).any()
    if not (doubtful and is_misordered(demuxer, _from_the_start(demuxer, _PACKETS_TO_SEE_REORDERING))):
        return _filled(stated, demuxer.frame_seconds)
    played = _display_order(demuxer, _from_the_start(demuxer, len(stated)))
    shown = np.fromiter(dict.fromkeys(played), np.int64)
    order, times = np.arange(len(stated)), np.empty_like(stated)
    order[np.sort(shown)] = shown
    # Where only some packets have a time, it is their own. Otherwise the times just count frames.
    times[order] = _filled(stated[order] if has_gaps else np.sort(stated), demuxer.frame_seconds)
    return times


def _has_gaps(stated: NDArray[np.float64]) -> bool:
    """Whether times are missing in the middle. At the ends, they are those that an edit cut away."""
    known = np.flatnonzero(~np.isnan(stated))
    return bool((np.diff(known) > 1).any())


def _filled(times: NDArray[np.float64], step: float) -> NDArray[np.float64]:
    """Missing times follow their neighbours at the frame rate."""
    steady = np.arange(len(times)) * step
    known = np.flatnonzero(~np.isnan(times))
    drift = np.interp(np.arange(len(times)), known, (times - steady)[known]) if len(known) else 0.0
    return np.where(np.isnan(times), steady + drift, times)


def is_misordered(demuxer: Demuxer, packets: Iterable[Packet]) -> bool:
    """Whether the decoder reorders these packets in a way that their times do not tell."""
    if not demuxer.reorder_depth:
        return False
    packets = list(packets)
    pairs = itertools.pairwise(_display_order(demuxer, packets))
    return any(a > b and not packets[a].time < packets[b].time for a, b in pairs)


def _from_the_start(demuxer: Demuxer, count: int) -> Iterator[Packet]:
    demuxer.rewind()
    for done, packet in enumerate(itertools.islice(demuxer.packets(), count), 1):
        yield packet
        if count > _PACKETS_PER_REPORT and (done % _PACKETS_PER_REPORT == 0 or done == count):
            events.progress(f"Ordering the frames of {demuxer.path.name}", done, count)


def _display_order(demuxer: Demuxer, packets: Iterable[Packet]) -> Iterator[int]:
    """The numbers of packets in the order that they are shown, which only decoding can tell."""
    codec = demuxer.new_codec()
    codec.thread_type = "AUTO"
    codec.options = {"skip_loop_filter": "all", "skip_idct": "all"}  # nobody looks at these pictures
    for number, data in enumerate(itertools.chain((packet.data for packet in packets), [None])):
        if data is not None:
            data.pts = number
        with suppress(av.FFmpegError):
            yield from (frame.pts for frame in codec.decode(data) if frame.pts is not None)
