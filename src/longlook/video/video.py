"""A file, a folder or a URL as one timeline."""

import bisect
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from longlook import events
from longlook.errors import InputError
from longlook.times import format_time
from longlook.video.cells import SLACK, Cell
from longlook.video.clip import write_clip
from longlook.video.file import MAX_FRAMES, Request, Time, VideoFile, cells, exact, readable, span, within
from longlook.video.folder import Folder, Permit, anywhere
from longlook.video.frame import Frame
from longlook.video.output import writing
from longlook.video.pool import on_all_cores
from longlook.video.sources import locate, videos_in


class Video:
    """Frames at times. A folder's files are joined end to end. Any number of threads may share one."""

    def __init__(self, source: str | Path, *, permit: Permit = anywhere) -> None:
        self.source = str(source)
        path = locate(source)
        if path.is_dir():
            self.files = _open_folder(path, permit)
        else:
            self.files = [VideoFile(path, Folder(path.parent, permit))]
        self.duration = 0.0
        for file in self.files:
            file.offset = self.duration
            self.duration += file.duration

    def __repr__(self) -> str:
        return f"Video({self.source!r})"

    def frame_at(self, time: Time, size: int | None = None) -> Frame:
        """The frame that a player shows at a time. `size` shrinks its longest side."""
        return self.frames_at([time], size)[0]

    def frames_at(self, times: Iterable[Time], size: int | None = None) -> list[Frame]:
        """`frame_at` for many times, in the order asked, and much faster than one by one."""
        positions = (within(time, self.duration) for time in itertools.islice(times, MAX_FRAMES + 1))
        return exact([self._in_file(Cell(position, position)) for position in positions], size)

    def sample(
        self, n: int, start: Time = 0, end: Time | None = None, size: int | None = None
    ) -> list[Frame]:
        """One frame from each of `n` equal cells, the cheapest near its middle.

        There are fewer when cells share a frame, or when some are damaged, which a notice reports.
        """
        return readable(
            [self._in_file(cell) for cell in cells(n, start, end, self.duration)], size, keep=True
        )

    def clip(self, start: Time, end: Time, path: str | Path) -> Path:
        """Write part of one file, with its sound, as H.264 and AAC. Returns the path."""
        whole = span(start, end, self.duration)
        file, part = self._in_file(whole)
        if part.end - part.start < whole.end - whole.start - 2 * SLACK:
            edge = file.offset if whole.start < file.offset - SLACK else file.offset + file.duration
            raise InputError(
                f"A clip cannot cross from one file to the next, at {format_time(edge, 3)}. Make two."
            )
        with writing(Path(path), (".mp4", ".mov", ".mkv"), [file.path for file in self.files]) as partial:
            write_clip(file, part, partial)
        return Path(path)

    def close(self) -> None:
        """Let go of open files and decoders now. They are reopened if the video is used again."""
        for file in self.files:
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _in_file(self, cell: Cell) -> Request:
        """The file that holds a cell's middle, and the cell's part of it in that file's times."""
        file = self.files[bisect.bisect(self.files, cell.middle + SLACK, key=lambda file: file.offset) - 1]
        return file, Cell(*(min(max(0.0, edge - file.offset), file.duration) for edge in cell))


def _open_folder(path: Path, permit: Permit) -> list[VideoFile]:
    folder = Folder(path, permit, remember=True)

    def open_file(video: Path) -> VideoFile | None:
        try:
            return VideoFile(video, folder)
        except InputError as error:
            events.notice(f"Left out of the timeline: {error}")
            return None

    files = [file for file in on_all_cores(open_file, folder.permitted(videos_in(path))) if file]
    if not files:
        raise InputError(f"{path} holds no video that can be read. Give the folder that the files are in.")
    folder.forget_all_but(file.version for file in files)
    return files
