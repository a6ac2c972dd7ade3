"""The videos, as lists, files and clips."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated

from anyio import CapacityLimiter, from_thread, to_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse

from longlook import cache, events
from longlook.errors import InputError
from longlook.times import format_time
from longlook.video import Video, VideoFile
from longlook.video.cells import Cell
from longlook.video.file import span
from longlook.video.pool import on_all_cores
from longlook.web.setup import Name, Opened, Record, Served, Setup, Text, spelled, still_wanted

router = APIRouter()

Time = Annotated[str, Query(description="Such as `75`, `1:15` or `1h5m`.")]

_LONGEST_CLIP = 1800
_CLIP_FORMAT = 1


class Library(Record):
    videos: list[Text]
    """A name that ends in `/` is a folder, whose files are joined end to end."""
    urls: bool
    """Whether a URL may be given as a video's name."""
    strategies: list[str]
    """The default is first."""
    notices: list[Text]


class File(Record):
    name: Text
    offset: float
    """Where it starts on the joined timeline."""
    duration: float
    width: int
    height: int
    fps: float


class Info(Record):
    name: Text
    duration: float
    files: list[File]
    notices: list[Text]
    """What went wrong while it was being opened, such as a file that was left out."""


def strategies(setup: Setup) -> list[str]:
    """With no settings but the server's own, since settings can name models and folders."""
    return list(dict.fromkeys([setup.strategy, *sorted(entry_points(group="longlook.strategies").names)]))


@router.get("/library")
def library(setup: Served) -> Library:
    """The videos that the server was given."""
    with _notices() as notices:
        names = setup.shelf.names()
    return Library(videos=names, urls=setup.shelf.urls, strategies=strategies(setup), notices=notices)


@router.get("/video")
def info(setup: Served, video: Name) -> Info:
    """A video's length and files."""
    with _notices() as notices:
        opened = setup.open(video)
    files = on_all_cores(_file, opened.files)
    return Info(name=video, duration=opened.duration, files=files, notices=notices)


@router.get("/media", response_class=FileResponse, responses={200: {"content": {"video/*": {}}}})
def media(
    video: Opened, file: Annotated[int, Query(ge=0, description="Its place in `files`.")] = 0
) -> FileResponse:
    """One file as it is on disk. Range requests work."""
    if file >= len(video.files):
        raise InputError(f"There is no file {file}. Give a number from 0 to {len(video.files) - 1}.")
    path = video.files[file].path
    kind = mimetypes.guess_type(path)[0] or ""  # whatever its name, it must never be taken for a page
    return FileResponse(path, media_type=kind if kind.startswith("video/") else "application/octet-stream")


@router.get("/clip", response_class=FileResponse, responses={200: {"content": {"video/mp4": {}}}})
async def clip(request: Request, video: Opened, start: Time, end: Time) -> FileResponse:
    """Up to 30 minutes of one file, as H.264 and AAC that any browser plays."""
    part = span(start, end, video.duration)
    if part.end - part.start > _LONGEST_CLIP:
        raise InputError("A clip from here lasts 30 minutes at most. For more, use `longlook clip`.")
    cutting: CapacityLimiter = request.app.state.cutting

    def go_on(event: events.Event) -> None:
        if event.kind == "progress":
            from_thread.run(still_wanted, request)

    with events.listen(go_on):
        path = await to_thread.run_sync(_cut, video, part, limiter=cutting)
    name = f"{spelled(Path(video.source).stem)}_{format_time(part.start, 0).replace(':', '-')}.mp4"
    return FileResponse(path, media_type="video/mp4", filename=name)


def _file(file: VideoFile) -> File:
    return File(
        name=file.path.name,
        offset=file.offset,
        duration=file.duration,
        width=file.width,
        height=file.height,
        fps=file.fps,
    )


@contextmanager
def _notices() -> Iterator[list[str]]:
    said: list[str] = []
    with events.listen(lambda event: said.append(event.data["text"]) if event.kind == "notice" else None):
        yield said


def _cut(video: Video, part: Cell) -> Path:
    """Kept in the cache, because a player asks for one clip in several requests."""
    touched = [
        (file.fingerprint, file.offset)
        for file in video.files
        if file.offset < part.end and part.start < file.offset + file.duration
    ]
    path = cache.entry("clips", _CLIP_FORMAT, touched, *part) / "clip.mp4"
    if not path.exists():
        video.clip(*part, path)
        cache.trim()
    return path
