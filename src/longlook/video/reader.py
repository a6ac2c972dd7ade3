"""Gets the frames of one file: plans from its layout, reads packets, and decodes the least it can.

The work is cut into one job for each keyframe that is needed. Jobs share the open file, and each has a
decoder to itself, which keeps cores busier than one decoder with many threads does.
"""

import bisect
import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from longlook.video.cells import SLACK, Cell, choose, nearest
from longlook.video.decoder import Damage, Decoder, Shown
from longlook.video.demuxer import Demuxer, Packet
from longlook.video.facts import examine
from longlook.video.losses import forbids_zeros, is_wiped
from longlook.video.pool import CORES, PictureCache, Pool, cores
from longlook.video.version import Version

OPEN_FILES = 8

demuxers = Pool[Demuxer](limit=OPEN_FILES)
pictures = PictureCache[float](limit=256 * 2**20)
_decoders = Pool[Decoder](limit=CORES + 1)

_MAX_RUN_UP_SECONDS = 60
_SPARE_PACKETS = 4


class Reader:
    def __init__(self, path: Path, version: Version) -> None:
        self._path = path
        self._owner = object()  # stands for the reader in the frame cache, which outlives it
        self._lock = threading.Lock()
        self._busy: WeakValueDictionary[int, AbstractContextManager[bool]] = WeakValueDictionary()
        self._key_times: dict[int, float] = {}
        with self._demuxer() as demuxer:
            self.facts, self.layout, self._first = examine(demuxer, version)
            self._frame_seconds = demuxer.frame_seconds
            self._look_ahead = demuxer.reorder_depth + _SPARE_PACKETS
            self._forbids_zeros = forbids_zeros(demuxer.picture.codec_context, self._first.data)

    def close(self) -> None:
        demuxers.close(self._owner)
        _decoders.close(self._owner)

    def plan(self, cell: Cell) -> tuple[int, Cell]:
        """The entry to read a cell from, and the cell, narrowed to its keyframe if it has one."""
        entry = nearest(self.layout.entries, cell.middle)
        if cell.holds(self.layout.entries[entry]) and cell.holds(time := self._key_time(entry)):
            return entry, Cell(time, time)
        return self.entry_before(cell.middle), cell

    def entry_before(self, time: float) -> int:
        return max(0, bisect.bisect(self.layout.entries, time + SLACK) - 1)

    def times_in(self, cell: Cell) -> list[float]:
        """When each frame of a stretch appears."""
        packets, _ = self._choose(
            self.entry_before(cell.start), [Cell(cell.start, cell.start), cell], self._look_ahead
        )
        return sorted(packet.time for packet in packets if cell.holds(packet.time))

    def read(
        self, entry: int, cells: list[Cell], size: int | None, keep: bool, jobs: int
    ) -> list[Shown | Damage]:
        """One of a request's `jobs`. With few of them, each decoder gets several threads."""
        with self._lock:
            turn = self._busy.setdefault(entry, threading.Lock())
        with turn, cores.get():  # a second worker after the same frames waits, then finds them cached
            stay = jobs == 1  # as when stepping through frames, or through a long stretch with no keyframe
            packets, chosen = self._choose(entry, cells, self._look_ahead * (3 if stay else 1) + stay * CORES)
            views = {n: (self._owner, packets[n].time, size) for n in chosen if n is not None}
            found = {n: kept for n, view in views.items() if keep and (kept := pictures.get(view))}
            for key, wanted in _runs(packets, views.keys() - found.keys()).items():
                with self._decoder(max(1, CORES // jobs)) as decoder:
                    shown = decoder.quickly(packets[key:], wanted, size, stay)
                found |= {key + number: picture for number, picture in shown.items()}

            by_cell = dict(zip(cells, chosen, strict=True))
            results: dict[Cell, Shown | Damage] = {
                cell: found[n] for cell, n in by_cell.items() if n in found
            }
            results |= self._recover(entry, [cell for cell in by_cell if cell not in results], size)
            for cell, number in by_cell.items():
                if keep and number is not None and not isinstance(result := results[cell], Damage):
                    pictures.put(views[number], result)
            return [results[cell] for cell in cells]

    def _choose(
        self, entry: int, cells: list[Cell], look_ahead: int
    ) -> tuple[list[Packet], list[int | None]]:
        """Packets from a keyframe before the cells to just past them, and the one for each cell."""
        start, end = min(cell.middle for cell in cells), max(cell.end for cell in cells)
        only_the_key = all(cell == (self._key_times.get(entry),) * 2 for cell in cells)
        for earlier in _ever_earlier(entry):
            packets = self._packets(earlier, end, 1 if only_the_key else look_ahead)
            if packets and not packets[0].time > start + SLACK:
                break
        return packets, choose(packets, cells)

    def _packets(self, entry: int, end: float, look_ahead: int) -> list[Packet]:
        """From an entry until `look_ahead` packets are shown after `end`, with gaps from damage marked."""
        packets: list[Packet] = []
        latest = -math.inf
        with self._demuxer() as demuxer:
            for packet in self.layout.packets(demuxer, entry):
                if packet.after_loss and packets and packet.time - latest > 1.5 * self._frame_seconds:
                    packets.append(Packet(None, latest + self._frame_seconds))
                packets.append(packet)
                latest = max(latest, packet.time)
                look_ahead -= packet.time >= end - SLACK
                if look_ahead < 0:
                    break
        if self._forbids_zeros:
            for packet, following in itertools.zip_longest(packets, packets[1:]):
                if packet.data is not None and is_wiped(packet.data, following.data if following else None):
                    packet.data = None
        return packets

    def _recover(self, entry: int, cells: list[Cell], size: int | None) -> dict[Cell, Shown | Damage]:
        """Play towards the cells from further and further back, since not every keyframe is a true one."""
        entries = self.layout.entries
        found: dict[Cell, Shown | Damage] = {}
        for earlier in _ever_earlier(entry):
            if not (missing := [cell for cell in cells if cell not in found]):
                break
            packets = self._packets(earlier, max(cell.end for cell in missing), self._look_ahead)
            chosen = dict(zip(missing, choose(packets, missing), strict=True))
            with self._decoder(1) as decoder:
                played = decoder.carefully(packets, {n for n in chosen.values() if n is not None}, size)
            found |= {cell: played[number] for cell, number in chosen.items() if number in played}
            if entries[entry] - entries[earlier] > _MAX_RUN_UP_SECONDS:
                break
        results = {}
        for cell in cells:
            result = (
                found.get(cell)
                or self._opening(cell, size)
                or Damage(min(entries[entry], cell.start), math.inf)
            )
            if isinstance(result, Damage) and not math.isfinite(result.end):
                result = Damage(result.start, self._entry_after(cell.middle))
            results[cell] = result
        return results

    def _opening(self, cell: Cell, size: int | None) -> Shown | None:
        """A player shows the first picture until its time comes, as when the sound starts earlier."""
        if cell.middle >= self.layout.entries[0] + SLACK:
            return None
        with self._decoder(1) as decoder:
            return decoder.first_frame(self._packets(0, self.layout.entries[0], self._look_ahead), size)

    def _entry_after(self, time: float) -> float:
        entry = bisect.bisect(self.layout.entries, time + SLACK)
        return self.layout.entries[entry] if entry < len(self.layout.entries) else self.layout.duration

    def _key_time(self, entry: int) -> float:
        if entry not in self._key_times:
            with self._demuxer() as demuxer:
                keys = (packet.time for packet in self.layout.packets(demuxer, entry) if packet.key)
                self._key_times[entry] = next(keys, math.nan)
        return self._key_times[entry]

    @contextmanager
    def _demuxer(self) -> Iterator[Demuxer]:
        with self._lock, demuxers.borrow(self._owner, lambda: Demuxer(self._path)) as demuxer:
            yield demuxer

    def _decoder(self, threads: int) -> AbstractContextManager[Decoder]:
        return _decoders.borrow(self._owner, lambda: Decoder(self._demuxer, self._first, threads), threads)


def _ever_earlier(entry: int) -> Iterator[int]:
    step = 1
    while entry > 0:
        yield entry
        entry, step = entry - step, step * 2
    yield 0


def _runs(packets: list[Packet], wanted: set[int]) -> dict[int, set[int]]:
    """Group packets by the keyframe that they are decoded from, and count them from there."""
    keys = [number for number, packet in enumerate(packets) if packet.key]
    runs = defaultdict(set)
    for number in sorted(wanted):
        before = reversed(keys[: bisect.bisect(keys, number)])
        key = next((key for key in before if not packets[key].time > packets[number].time), 0)
        runs[key].add(number - key)
    return runs
