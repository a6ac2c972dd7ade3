"""Where reading can start in a file. Most files say so in their own index; `scan` handles the rest."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from longlook.video.clock import is_misordered
from longlook.video.demuxer import Demuxer, Packet

ENTRY_SPACING = 0.2
"""Seconds. Keyframes closer than this share an entry, or all-keyframe files would have millions."""


class Layout(Protocol):
    entries: list[float]
    """The times of the keyframes that reading can start at. They may be a few frames off."""
    duration: float

    def packets(self, demuxer: Demuxer, entry: int, *, sound: bool = False) -> Iterator[Packet]:
        """From about that entry to the end, in the file's order, with times on the player's clock."""
        ...


@dataclass
class Indexed:
    """The layout that an MP4 or Matroska file states. Reading it costs almost nothing."""

    entries: list[float]
    duration: float
    stamps: list[int]

    def packets(self, demuxer: Demuxer, entry: int, *, sound: bool = False) -> Iterator[Packet]:
        if (entry or not demuxer.at_start) and not demuxer.seek(self.stamps[entry]):
            demuxer.rewind()
        return demuxer.packets(sound=sound)


def read_index(demuxer: Demuxer, opening: list[Packet]) -> Indexed | None:
    """The file's own index, if it has one that reaches to its end and agrees with its packets."""
    first = opening[0].data
    if demuxer.format not in ("mov", "matroska") or first is None or (start := first.pts) is None:
        return None
    # A bare stream that was copied into a container has been stamped in the order of decoding.
    if all(a.time <= b.time for a, b in itertools.pairwise(opening)) and is_misordered(demuxer, opening):
        return None
    index = demuxer.picture.index_entries
    # Matroska loads its index at the first seek.
    if not demuxer.seek(start) or not index:
        return None
    last = index[index.search_timestamp(index[-1].timestamp)]
    if not 0.5 < last.pos / (demuxer.container.size or math.inf) < 1:
        return None
    lead = start - index[0].timestamp  # MP4 lists when frames are decoded, not shown
    if not demuxer.seek(last.timestamp + lead):
        return None
    duration = _end(demuxer)
    if not duration > (last.timestamp + lead) * demuxer.tick - demuxer.origin:
        return None
    stamps = [stamp + lead for stamp in _keyframes(demuxer)]
    return Indexed([stamp * demuxer.tick - demuxer.origin for stamp in stamps], duration, stamps)


def _keyframes(demuxer: Demuxer) -> Iterator[int]:
    index, spacing = demuxer.picture.index_entries, math.ceil(ENTRY_SPACING / demuxer.tick)
    number = 0
    while number >= 0:
        stamp = index[number].timestamp
        yield stamp
        following = index.search_timestamp(stamp + spacing, backward=False)
        number = following if following > number else -1


def _end(demuxer: Demuxer) -> float:
    """When the last picture or sound ends, which headers often misstate. NaN if no picture follows."""
    picture_time = picture_end = math.nan
    sound_end = 0.0
    for packet in demuxer.packets(sound=True):
        if packet.sound:
            sound_end = max(sound_end, packet.time + demuxer.length(packet))
        elif packet.time > picture_time or math.isnan(picture_time):
            picture_time, picture_end = packet.time, packet.time + demuxer.length(packet)
    return max(picture_end, sound_end)
