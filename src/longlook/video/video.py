"""A file, a folder or a URL as one timeline."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from longlook.errors import InputError
from longlook.times import parse_time
from longlook.video.file import VideoFile
from longlook.video.frame import Frame


class Video:
    def __init__(self, source: str | Path) -> None:
        self.source = str(source)
        self.files = [VideoFile(Path(source).absolute())]
        self.duration = self.files[0].duration

    def frame_at(self, time: float | str, size: int | None = None) -> Frame:
        return self.frames_at([time], size)[0]

    def frames_at(self, times: Iterable[float | str], size: int | None = None) -> list[Frame]:
        seconds = [parse_time(time) for time in times]
        if any(time > self.duration for time in seconds):
            raise InputError("That time is past the end. Give an earlier one.")
        return self.files[0].frames_at(seconds, size)

    def sample(
        self, n: int, start: float | str = 0, end: float | str | None = None, size: int | None = None
    ) -> list[Frame]:
        return self.files[0].sample(n, parse_time(start), None if end is None else parse_time(end), size)

    def clip(self, start: float | str, end: float | str, path: str | Path) -> Path:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
