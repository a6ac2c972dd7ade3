"""One video file, in its own times."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

import av

from longlook import cache
from longlook.errors import InputError
from longlook.video.frame import Frame


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path, self.offset = path, 0.0
        self.subtitle_files: list[Path] = []
        try:
            with av.open(str(path)) as container:
                stream = container.streams.video[0]
                self.duration = (container.duration or 0) / 1e6
                self.width, self.height = stream.width, stream.height
                self.fps = float(stream.average_rate or 25)
        except (av.FFmpegError, IndexError):
            raise InputError(f"{path} is not a video. Give a video file, a folder or a URL.") from None

    @cached_property
    def fingerprint(self) -> str:
        return cache.fingerprint(self.path)

    def clock_at(self, time: float) -> datetime | None:
        return None

    def frames_at(self, times: Sequence[float], size: int | None = None) -> list[Frame]:
        found = {}
        with av.open(str(self.path)) as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            shown = coming = None
            for time in sorted(times):
                if shown is None or time - shown.time > 4:
                    container.seek(int(time * 1e6))
                    frames = container.decode(stream)
                    shown, coming = next(frames), next(frames, None)
                while coming is not None and coming.time <= time + 1e-6:
                    shown, coming = coming, next(frames, None)
                scale = min(1, (size or 1e9) / max(self.width, self.height))
                image = shown.to_image(width=round(self.width * scale), height=round(self.height * scale))
                found[time] = Frame(shown.time, image, self.path, self.offset + shown.time)
        return [found[time] for time in times]

    def sample(
        self, n: int, start: float = 0, end: float | None = None, size: int | None = None, keep: bool = True
    ) -> list[Frame]:
        step = ((self.duration if end is None else end) - start) / n
        frames = self.frames_at([start + (cell + 0.5) * step for cell in range(n)], size)
        return list({frame.time: frame for frame in frames}.values())
