"""One video file, in its own times."""

import itertools
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from longlook import events, spans
from longlook.errors import InputError, LonglookError
from longlook.times import format_time, parse_time
from longlook.video.cells import Cell, split
from longlook.video.container import check_readable
from longlook.video.decoder import Damage, Shown
from longlook.video.facts import Facts
from longlook.video.folder import Folder
from longlook.video.frame import Frame
from longlook.video.picture import shrunk
from longlook.video.pool import on_all_cores
from longlook.video.reader import OPEN_FILES, Reader
from longlook.video.version import Version

Time = float | str
Request = tuple["VideoFile", Cell]

MAX_FRAMES = 100_000
_MAX_PIXELS = 2_000_000_000
_ROUNDING = 0.05  # durations are printed to a tenth of a second, and people type them back


class DamageError(LonglookError):
    """The frame at a time cannot be read, though others in the file may be."""


class VideoFile:
    def __init__(self, path: Path, folder: Folder | None = None) -> None:
        check_readable(path)
        self.path, self.version = path, Version(path)
        self.offset = 0.0
        """Where the file starts on the joined timeline."""
        self._folder = folder or Folder(path.parent)
        self._reader: Reader | None = None
        self._opening = threading.Lock()
        self._displayed: tuple[int, int] | None = None

        self._facts = facts = Facts(*self._folder.recall(self.version, "facts", lambda: self.reader.facts))
        self.duration, self.fps = facts.duration, facts.fps
        self.has_sound, self.has_subtitle_track = facts.has_sound, facts.has_subtitle_track
        self.pixels = facts.coded_width * facts.coded_height
        """In a frame as it is stored. Unlike `width` and `height`, this takes no decoding to learn."""
        if facts.promised_duration > self.duration + 1.5:
            events.notice(
                f"{path.name} claims to last {format_time(facts.promised_duration)} but ends at "
                f"{format_time(self.duration)}. It may be cut off."
            )

    def __repr__(self) -> str:
        return f"VideoFile({str(self.path)!r})"

    @property
    def reader(self) -> Reader:
        """A file whose facts were remembered is not opened until this is needed."""
        with self._opening:
            if self._reader is None:
                self._reader = Reader(self.path, self.version)
                # Windows lets nobody move or delete a file that is still open.
                weakref.finalize(self, self._reader.close).atexit = False
            return self._reader

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    @property
    def fingerprint(self) -> str:
        return self.version.fingerprint

    @cached_property
    def subtitle_files(self) -> list[Path]:
        return self._folder.subtitles_of(self.path)

    @property
    def width(self) -> int:
        """As displayed, at the start of the file."""
        return self._displayed_size()[0]

    @property
    def height(self) -> int:
        return self._displayed_size()[1]

    def _displayed_size(self) -> tuple[int, int]:
        def measure() -> tuple[int, int]:
            (first,) = _read([(self, Cell(0, 0))], None, keep=False)
            return self._coded_size(None) if isinstance(first, Damage) else first[1].size

        self._displayed = self._displayed or tuple(self._folder.recall(self.version, "size", measure))
        return self._displayed

    def _coded_size(self, size: int | None) -> tuple[int, int]:
        return shrunk(max(1, self._facts.coded_width), self._facts.coded_height, size)

    def clock_at(self, time: float) -> datetime | None:
        """The wall time, where the recording states it."""
        start = self._facts.start
        return datetime.fromisoformat(start) + timedelta(seconds=time) if start else None

    def sample(
        self, n: int, start: Time = 0, end: Time | None = None, size: int | None = None, keep: bool = True
    ) -> list[Frame]:
        """As `Video.sample`, in this file's own times. `keep=False` bypasses the frame cache."""
        return readable([(self, cell) for cell in cells(n, start, end, self.duration)], size, keep)


def within(time: Time, duration: float) -> float:
    seconds = parse_time(time)
    if seconds > duration + _ROUNDING:
        raise InputError(
            f"{format_time(seconds)} is past the end, at {format_time(duration)}. Give an earlier time."
        )
    return min(seconds, duration)


def span(start: Time, end: Time | None, duration: float) -> Cell:
    first, last = within(start, duration), duration if end is None else within(end, duration)
    if first >= last:
        raise InputError(
            f"Nothing lies between {format_time(first)} and {format_time(last)}. Give a start before the end."
        )
    return Cell(first, last)


def cells(n: int, start: Time, end: Time | None, duration: float) -> list[Cell]:
    if not 1 <= n <= MAX_FRAMES:
        raise InputError(f"{n} frames cannot be sampled at once. Ask for 1 to {MAX_FRAMES}.")
    return split(*span(start, end, duration), n)


def exact(requests: Sequence[Request], size: int | None) -> list[Frame]:
    """A frame for every request."""
    frames = []
    for (file, _), result in zip(requests, _read(requests, size, keep=True), strict=True):
        if isinstance(result, Damage):
            raise DamageError(f"{_damaged(file, [result])} Give a time outside that range.")
        frames.append(_frame(file, result, copy=True))
    return frames


def readable(requests: Sequence[Request], size: int | None, keep: bool) -> list[Frame]:
    """The requests' frames, each once. Those that cannot be read are reported and left out."""
    shown: dict[tuple[VideoFile, float], Shown] = {}
    damage = defaultdict(list)
    for (file, _), result in zip(requests, _read(requests, size, keep), strict=True):
        if isinstance(result, Damage):
            damage[file].append(result)
        else:
            shown[file, result[0]] = result
    for file, ranges in damage.items():
        events.notice(f"{_damaged(file, ranges)} Frames there are left out.")
    return [_frame(file, result, copy=keep) for (file, _), result in shown.items()]


def _read(requests: Sequence[Request], size: int | None, keep: bool) -> list[Shown | Damage]:
    _refuse_too_much(requests, size)
    by_file: dict[VideoFile, list[Request]] = defaultdict(list)
    for request in requests:
        by_file[request[0]].append(request)
    # Planned all together, so many files would each be closed again before their turn to be read.
    groups: Sequence[Sequence[Request]] = list(by_file.values()) if len(by_file) > OPEN_FILES else [requests]
    results: dict[Request, Shown | Damage] = {}
    for some in on_all_cores(lambda group: _read_group(group, size, keep, len(groups)), groups):
        results |= some
    for file in by_file:
        file.version.check()
    return [results[request] for request in requests]


def _read_group(
    requests: Sequence[Request], size: int | None, keep: bool, groups: int
) -> dict[Request, Shown | Damage]:
    """There is one job for each keyframe that is needed."""
    jobs: dict[tuple[VideoFile, int], dict[Request, Cell]] = defaultdict(dict)
    for file, cell in requests:
        entry, narrowed = file.reader.plan(cell)
        jobs[file, entry][file, cell] = narrowed

    def work(job: tuple[VideoFile, int]) -> Iterable[tuple[Request, Shown | Damage]]:
        file, entry = job
        results = file.reader.read(entry, list(jobs[job].values()), size, keep, len(jobs) * groups)
        return zip(jobs[job], results, strict=True)

    in_file_order = sorted(jobs, key=lambda job: (job[0].offset, job[1]))
    return dict(itertools.chain.from_iterable(on_all_cores(work, in_file_order)))


def _refuse_too_much(requests: Sequence[Request], size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError(f"{size} is not a size. Give the longest side in pixels, such as 320.")
    pixels = 0.0
    for file, cell in requests:
        width, height = file._coded_size(size)
        frames = min(1, (cell.end - cell.start) * file.fps) or 1  # tiny cells share a frame
        pixels += width * height * frames
    if pixels > _MAX_PIXELS or len(requests) > MAX_FRAMES:
        raise InputError("So many frames would fill the memory. Ask for fewer or smaller ones.")


def _frame(file: VideoFile, shown: Shown, copy: bool) -> Frame:
    time, image = max(0.0, round(shown[0], 9)), shown[1]
    return Frame(time, image.copy() if copy else image, file.path, file.offset + time, file.clock_at(time))


def _damaged(file: VideoFile, ranges: list[Damage]) -> str:
    joined = spans.merge((damage.start, damage.end) for damage in ranges)
    listed = ", ".join(f"from {format_time(start)} to {format_time(end)}" for start, end in joined)
    return f"{file.path.name} is damaged {listed}."
