"""What every call of the library starts with."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from longlook import events
from longlook.background import wait_for
from longlook.index import SOURCES, Index
from longlook.index import Source as Searched
from longlook.index.subtitles import Subtitles, load_subtitles
from longlook.spans import Span
from longlook.times import parse_time
from longlook.video import Video
from longlook.video.file import Time, span

Source = str | Path | Video
P = ParamSpec("P")
T = TypeVar("T")


async def opening(video: Source, start: Time, end: Time | None) -> tuple[Video, Span]:
    first, last = parse_time(start), None if end is None else parse_time(end)
    opened = video if isinstance(video, Video) else await asyncio.to_thread(Video, video)
    first, last = span(first, last, opened.duration)
    return opened, (first, last)


async def given_subtitles(video: Video, subtitles: str | Path | Subtitles | None) -> Subtitles | None:
    if isinstance(subtitles, str | Path):
        return await asyncio.to_thread(load_subtitles, video, Path(subtitles))
    return subtitles


async def estimate(index: Index, sources: Sequence[Searched] = SOURCES, *, coarse: bool = False) -> None:
    """Tell the user how long the index would take."""
    events.emit("estimate", seconds=await asyncio.to_thread(index.seconds_needed, sources, coarse=coarse))


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @wraps(function)
    def waiting(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(function(*args, **kwargs))

    waiting.__name__ = waiting.__qualname__ = function.__name__.removesuffix("_async")
    return waiting
