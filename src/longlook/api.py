"""`ask` and `find`. Both check all that they can before any model loads."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from longlook import events, spans
from longlook.background import wait_for
from longlook.errors import InputError
from longlook.index import Moment, PictureIndex
from longlook.index.clips import save_clips
from longlook.index.subtitles import Subtitles, load_subtitles
from longlook.models import Model, open_model
from longlook.run import Answer, Question, Run
from longlook.settings import load_settings
from longlook.spans import Span
from longlook.strategies import load_strategy
from longlook.times import format_time, parse_time
from longlook.video import Video
from longlook.video.file import span

Source = str | Path | Video
Time = float | str
P = ParamSpec("P")
T = TypeVar("T")


async def ask_async(
    video: Source,
    question: str,
    options: Sequence[str] | None = None,
    strategy: str = "scout",
    model: str | Model | None = None,
    *,
    base_url: str | None = None,
    subtitles: str | Path | Subtitles | None = None,
    start: Time = 0,
    end: Time | None = None,
    max_frames: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    max_seconds: float | None = None,
) -> Answer:
    """Answer a question about a file, a folder or a URL. A limit left out is the strategy's own.

    `start` and `end` are the command line's --from and --to. `model` is a name, or a `Model` of your own.
    """
    asked, chosen = Question(question, options), load_strategy(strategy)
    limits = {"frames": max_frames, "tokens": max_tokens, "cost": max_cost, "seconds": max_seconds}
    budgets = {small: chosen.budget(small, **limits) for small in (False, True)}
    opened, within = await _open(video, start, end)
    if isinstance(subtitles, str | Path):
        subtitles = await asyncio.to_thread(load_subtitles, opened, Path(subtitles))
    settings = load_settings(model=model if isinstance(model, str | None) else model.name, base_url=base_url)
    if isinstance(model, str | None):
        model = await asyncio.to_thread(open_model, settings)
    run = Run(opened, asked, model, budgets[model.small], within, subtitles, settings)
    return await run.play(strategy, chosen)


async def find_async(
    video: Source,
    query: str,
    top: int = 5,
    *,
    start: Time = 0,
    end: Time | None = None,
    coarse: bool = False,
    max_seconds: float | None = None,
    clips: str | Path | None = None,
) -> list[Moment]:
    """The distinct moments that look most like a description, best first.

    The index is built first: its coarse pass alone if `coarse`, and for `max_seconds` at most.
    With `clips`, each moment is also saved in that folder as a playable file, which `.clip` names.
    """
    description = Question(query).text
    if not 1 <= top <= 10_000:
        raise InputError(f"--top cannot be {top}. Give a number from 1 to 10000.")
    opened, within = await _open(video, start, end)
    index = await _built(opened, within, coarse, max_seconds)
    moments = await index.search(description, top)
    if moments and moments[0].weak:
        events.notice("Even the best match is weak, so this may not be in the video. Try other words.")
    return (
        moments
        if clips is None
        else await asyncio.to_thread(save_clips, opened, moments, Path(clips).absolute())
    )


async def build_index_async(
    video: Source,
    *,
    start: Time = 0,
    end: Time | None = None,
    coarse: bool = False,
    max_seconds: float | None = None,
) -> list[Span]:
    """Build the picture index ahead of the first question. Returns the stretches that can be searched."""
    return (await _built(*await _open(video, start, end), coarse, max_seconds)).covered()


async def _open(video: Source, start: Time, end: Time | None) -> tuple[Video, Span]:
    first, last = parse_time(start), None if end is None else parse_time(end)
    opened = video if isinstance(video, Video) else await asyncio.to_thread(Video, video)
    first, last = span(first, last, opened.duration)
    return opened, (first, last)


async def _built(video: Video, within: Span, coarse: bool, max_seconds: float | None) -> PictureIndex:
    seconds = math.inf if max_seconds is None else parse_time(max_seconds)
    index = await PictureIndex.open(video, *within)
    if not await index.build(coarse=coarse, seconds=seconds):
        events.notice(
            f"Time ran out before the index was complete. {format_time(spans.length(index.covered()), 0)} of "
            f"{format_time(within[1] - within[0], 0)} can be searched. Run the command again to go on."
        )
    return index


def _blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @wraps(function)
    def blocking(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(function(*args, **kwargs))

    blocking.__name__ = blocking.__qualname__ = function.__name__.removesuffix("_async")
    return blocking


ask = _blocking(ask_async)
find = _blocking(find_async)
build_index = _blocking(build_index_async)
