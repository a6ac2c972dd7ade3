"""One video file, in its own times."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from longlook import events
from longlook.errors import InputError, LonglookError
from longlook.times import format_time, parse_time
from longlook.video.cells import Cell, split
from longlook.video.container import stated_start
from longlook.video.decoder import Damage, Shown
from longlook.video.demuxer import Demuxer
from longlook.video.frame import Frame
from longlook.video.layout import read_index
from longlook.video.limits import check_duration
from longlook.video.picture import shrunk
from longlook.video.pool import on_all_cores
from longlook.video.reader import Reader, demuxers
from longlook.video.scan import scan
from longlook.video.sources import Permit, anywhere, permitted, subtitles_beside
from longlook.video.version import Version

Time = float | str
Request = tuple["VideoFile", Cell]

MAX_FRAMES = 100_000
_MAX_PIXELS = 2_000_000_000
_ROUNDING = 0.05  # durations are printed to a tenth of a second, and people type them back


class DamageError(LonglookError):
    """The frame at a time cannot be read, though others in the file may be."""


class VideoFile:
    def __init__(self, path: Path, permit: Permit = anywhere) -> None:
        self.path = path
        self._permit = permit
        self.offset = 0.0
        """Where the file starts on the joined timeline."""
        owner = object()  # the shared pools hold this and not the file, which can then be forgotten
        with demuxers.borrow(owner, lambda: Demuxer(path)) as demuxer:
            self.version = Version(path)
            opening = list(itertools.islice(demuxer.packets(), 16 if demuxer.reorder_depth else 2))
            if not opening:
                raise InputError(f"{path} has no frame that can be read. Copy or download it again.")
            stated = demuxer.stated_duration
            layout = read_index(demuxer, opening) or scan(demuxer, self.fingerprint)
            if not layout.entries or (len(opening) == 1 and layout.duration < 1):
                raise InputError(f"{path} is a still picture. Give a video file, a folder or a URL.")
            self.duration = round(layout.duration, 6)
            check_duration(path, self.duration)
            self.fps = float(demuxer.picture.average_rate or 1 / demuxer.frame_seconds)
            self.has_sound = demuxer.sound is not None
            self.reader = Reader(owner, demuxer, opening[0], layout)
            self._coded_size = (demuxer.picture.width, demuxer.picture.height)
            self._start = stated_start(demuxer.container, self.duration)
            if stated > self.duration + 1.5 and not demuxer.times_may_jump:
                events.notice(
                    f"{path.name} claims to last {format_time(stated)} but ends at "
                    f"{format_time(self.duration)}. It may be cut off."
                )

    def __repr__(self) -> str:
        return f"VideoFile({str(self.path)!r})"

    @property
    def fingerprint(self) -> str:
        return self.version.fingerprint

    @cached_property
    def subtitle_files(self) -> list[Path]:
        return permitted(subtitles_beside(self.path), self._permit)

    @property
    def width(self) -> int:
        """As displayed, at the start of the file."""
        return self._displayed_size[0]

    @property
    def height(self) -> int:
        return self._displayed_size[1]

    @cached_property
    def _displayed_size(self) -> tuple[int, int]:
        (first,) = _read([(self, Cell(0, 0))], None, keep=False)
        return self._coded_size if isinstance(first, Damage) else first[1].size

    def clock_at(self, time: float) -> datetime | None:
        """The wall time, where the recording states it."""
        return self._start + timedelta(seconds=time) if self._start else None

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
    jobs: dict[tuple[VideoFile, int], dict[Request, Cell]] = defaultdict(dict)
    for file, cell in requests:
        entry, narrowed = file.reader.plan(cell)
        jobs[file, entry][file, cell] = narrowed

    def work(job: tuple[VideoFile, int]) -> Iterable[tuple[Request, Shown | Damage]]:
        file, entry = job
        results = file.reader.read(entry, list(jobs[job].values()), size, keep, len(jobs))
        return zip(jobs[job], results, strict=True)

    in_file_order = sorted(jobs, key=lambda job: (job[0].offset, job[1]))
    results = dict(itertools.chain.from_iterable(on_all_cores(work, in_file_order)))
    for file in {file for file, _ in jobs}:
        file.version.check()
    return [results[request] for request in requests]


def _refuse_too_much(requests: Sequence[Request], size: int | None) -> None:
    if size is not None and size < 1:
        raise InputError(f"{size} is not a size. Give the longest side in pixels, such as 320.")
    pixels = 0.0
    for file, cell in requests:
        width, height = shrunk(max(1, file._coded_size[0]), file._coded_size[1], size)
        pixels += (
            width * height * (min(1, (cell.end - cell.start) * file.fps) or 1)
        )  # tiny cells share frames
    if pixels > _MAX_PIXELS or len(requests) > MAX_FRAMES:
        raise InputError("So many frames would fill the memory. Ask for fewer or smaller ones.")


def _frame(file: VideoFile, shown: Shown, copy: bool) -> Frame:
    time, image = max(0.0, round(shown[0], 9)), shown[1]
    return Frame(time, image.copy() if copy else image, file.path, file.offset + time, file.clock_at(time))


def _damaged(file: VideoFile, ranges: list[Damage]) -> str:
    joined: list[list[float]] = []
    for damage in sorted(ranges, key=lambda damage: damage.start):
        if joined and damage.start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], damage.end)
        else:
            joined.append([damage.start, damage.end])
    listed = ", ".join(f"from {format_time(start)} to {format_time(end)}" for start, end in joined)
    return f"{file.path.name} is damaged {listed}."
