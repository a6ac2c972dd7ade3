"""The layout of a file whose own index is missing or wrong: read through once, then remembered."""

import itertools
import math
import zipfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longlook import cache, events
from longlook.video.clock import Clock, in_display_order
from longlook.video.demuxer import Demuxer, Packet
from longlook.video.layout import ENTRY_SPACING

_FORMAT_VERSION = 2
_RUN_UP_BYTES = 65536
_PACKETS_PER_REPORT = 20000


@dataclass
class Scanned:
    entries: list[float]
    duration: float
    times: NDArray[np.float64]
    """Of each picture packet, in the file's order."""
    marks: NDArray[np.int64]
    """For each entry: its packet's number, byte position, size and timestamp."""

    def packets(self, demuxer: Demuxer, entry: int, *, sound: bool = False) -> Iterator[Packet]:
        number, packets = self._find(demuxer, entry, sound)
        shift = 0.0
        for packet in packets:
            if packet.sound:
                packet.time += shift
            elif number < len(self.times):
                time = float(self.times[number])
                if not math.isnan(time - packet.time):
                    shift = time - packet.time
                packet.time = time
                number += 1
            else:
                return  # the file has grown since the scan
            yield packet

    def _find(self, demuxer: Demuxer, entry: int, sound: bool) -> tuple[int, Iterator[Packet]]:
        """Try each way of seeking until one provably lands on the entry. Returns its packet's number too."""
        number, position, size, stamp = map(int, self.marks[entry])
        run_up = max(0, position - _RUN_UP_BYTES)  # a parser dropped into a stream needs time to settle
        for target, to_byte in ((run_up, True), (stamp, False)) if entry else ():
            if demuxer.seek(target, to_byte=to_byte):
                packets = demuxer.packets(sound=sound)
                for packet in packets:
                    if packet.sound or packet.data is None or packet.data.pos is None:
                        continue
                    if (packet.data.pos, packet.data.size) == (position, size):
                        return number, itertools.chain([packet], packets)
                    if packet.data.pos > position or (to_byte and packet.data.pos < run_up):
                        break
        demuxer.rewind()
        packets = demuxer.packets(sound=sound)
        if not entry:
            return 0, packets
        pictures = itertools.count()
        return number, itertools.dropwhile(lambda packet: packet.sound or next(pictures) < number, packets)


def scan(demuxer: Demuxer, fingerprint: str) -> Scanned:
    try:
        path = cache.entry("scans", _FORMAT_VERSION, fingerprint) / "scan.npz"
    except OSError:  # a cache that cannot be written only costs time
        return _read_through(demuxer)
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        kept = np.load(file)
        return _scanned(float(kept["duration"]), kept["times"], kept["marks"])
    found = _read_through(demuxer)
    with suppress(OSError), cache.replacing(path) as partial:
        np.savez(partial, duration=found.duration, times=found.times, marks=found.marks)
    return found


def _scanned(duration: float, times: NDArray[np.float64], marks: NDArray[np.int64]) -> Scanned:
    return Scanned(np.nan_to_num(times[marks[:, 0]]).tolist(), duration, times, marks)


def _read_through(demuxer: Demuxer) -> Scanned:
    demuxer.rewind()
    task, total = f"Scanning {demuxer.path.name}", demuxer.container.size or 1
    clock = Clock(demuxer)
    stated, keys = array("d"), array("q")
    for packet in demuxer.packets(sound=True):
        data = packet.data
        if packet.sound or data is None:
            clock.hear(packet)
            continue
        if packet.key and (data.pos is not None or not keys):
            keys.extend((len(stated), data.pos or 0, data.size, data.dts or data.pts or 0))
        stated.append(clock.show(packet))
        if len(stated) % _PACKETS_PER_REPORT == 0 and data.pos:
            events.progress(task, data.pos, total)
    if len(stated) >= _PACKETS_PER_REPORT:
        events.progress(task, total, total)

    times = in_display_order(demuxer, np.array(stated))
    times[clock.hidden] = math.nan
    if np.isnan(times).all():
        return _scanned(0.0, times, np.empty((0, 4), np.int64))
    marks = np.array(keys or [0, 0, 0, 0], np.int64).reshape(-1, 4)
    duration = max(float(np.nanmax(times)) + clock.last_length, clock.sound_end)
    return _scanned(duration, times, marks[list(_spaced(times[marks[:, 0]]))])


def _spaced(times: NDArray[np.float64]) -> Iterator[int]:
    """The first keyframe, hidden or not, and each later one that is not too close to the one before."""
    yield 0
    latest = -math.inf if math.isnan(times[0]) else times[0]
    for number, time in enumerate(times.tolist()):
        if number and time >= latest + ENTRY_SPACING:
            latest = time
            yield number
