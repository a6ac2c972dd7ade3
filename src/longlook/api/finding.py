"""`find`, `find_all` and `build_index`."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL.Image import Image

from longlook import events, extras, index, spans
from longlook.api.asking import ask_async
from longlook.api.calls import Source, blocking, estimate, given_subtitles, opening
from longlook.errors import InputError
from longlook.index import SOURCES, Index, Moment
from longlook.index.clips import save_clips
from longlook.index.subtitles import Subtitles
from longlook.run import Answer, Question
from longlook.spans import Span
from longlook.strategies import Strategy
from longlook.strategies.scout.occurrences import Lister, ListSettings
from longlook.times import format_time, parse_time
from longlook.video import Video
from longlook.video.file import Time


@dataclass(frozen=True)
class Occurrences:
    moments: list[Moment]
    """In time order, each with the model's `note`."""
    run: Answer
    """Its `coverage`, `usage` and `status` say how much was examined."""


async def find_async(
    video: Source,
    query: str | Image,
    top: int = 5,
    *,
    all: bool = False,
    sources: Sequence[str] = SOURCES,
    subtitles: str | Path | Subtitles | None = None,
    start: Time = 0,
    end: Time | None = None,
    coarse: bool = False,
    max_seconds: float | None = None,
    clips: str | Path | None = None,
    **checking: Any,
) -> list[Moment]:
    """The distinct moments that best match a description, some words or a picture, best first.

    The index is built first: of pictures, only the coarse pass if `coarse`, and for `max_seconds` at most.
    With `clips`, each moment is also saved in that folder as a playable file, which `.clip` names.
    `all` gives the moments of `find_all`, to which the other keywords go.
    """
    if all:
        if coarse or not isinstance(query, str):
            raise InputError(
                "--all needs a query in words and the complete index. Leave out --coarse and --picture."
            )
        where = {"subtitles": subtitles, "start": start, "end": end, "max_seconds": max_seconds}
        return (await find_all_async(video, query, sources=sources, clips=clips, **where, **checking)).moments
    if given := [name for name, value in checking.items() if value is not None]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is no option of a plain search. Did you mean --all?"
        )
    wanted = _checked(sources if isinstance(query, str) else ["picture"])
    query = Question(query).text if isinstance(query, str) else query
    if not 1 <= top <= 10_000:
        raise InputError(f"--top cannot be {top}. Give a number from 1 to 10000.")
    opened, within = await opening(video, start, end)
    known = Index(opened, *within, await given_subtitles(opened, subtitles))
    await _build(known, within, wanted, coarse, max_seconds)
    moments = await known.search(query, top, sources=wanted)
    if moments and moments[0].weak:
        events.notice("Even the best match is weak, so this may not be in the video. Try other words.")
    return await _with_clips(opened, moments, clips)


async def find_all_async(
    video: Source,
    query: str,
    *,
    sources: Sequence[str] = SOURCES,
    clips: str | Path | None = None,
    **keywords: Any,
) -> Occurrences:
    """Every occurrence, each checked by a model, with neighbours merged. It takes the keywords of `ask`."""
    lister = Lister(_checked(sources))
    opened, _ = await opening(video, 0, None)
    run = await ask_async(opened, query, None, Strategy("find --all", lister, ListSettings()), **keywords)
    moments = [replace(each.moment, note=each.cited[1]) for each in lister.found]
    return Occurrences(await _with_clips(opened, moments, clips), run)


async def build_index_async(
    video: Source,
    *,
    sources: Sequence[str] = SOURCES,
    start: Time = 0,
    end: Time | None = None,
    coarse: bool = False,
    max_seconds: float | None = None,
) -> list[Span]:
    """Build the index ahead of the first question. Returns the stretches that are ready."""
    wanted = _checked(sources)
    opened, within = await opening(video, start, end)
    return await _build(Index(opened, *within), within, wanted, coarse, max_seconds)


def _checked(sources: Sequence[str]) -> list[index.Source]:
    names = [name.strip().lower() for name in (sources.split(",") if isinstance(sources, str) else sources)]
    if not names or not set(names) <= set(SOURCES):
        raise InputError(f"--in cannot be {','.join(names)!r}. Give some of {','.join(SOURCES)}.")
    return [source for source in SOURCES if source in names]


async def _build(
    known: Index, within: Span, sources: Sequence[index.Source], coarse: bool, max_seconds: float | None
) -> list[Span]:
    seconds = math.inf if max_seconds is None else parse_time(max_seconds)
    if "speech" not in sources or not (await asyncio.to_thread(known.speech)).cues:
        extras.require(
            "local", "Searching a video with no subtitles", "use `longlook ask`, which can do without"
        )
    await estimate(known, sources, coarse=coarse)
    complete = await known.build(sources=sources, coarse=coarse, seconds=seconds)
    covered = known.covered()
    ready = spans.gaps([gap for source in sources for gap in spans.gaps(covered[source], *within)], *within)
    if not extras.is_installed("local"):
        events.notice("Without the `local` extra only the subtitles are searched, by keyword.")
    elif not complete:
        lengths = ", ".join(f"{source} {format_time(spans.length(covered[source]), 0)}" for source in sources)
        events.notice(
            f"Time ran out before the index was complete. Of {format_time(within[1] - within[0], 0)}, these "
            f"can be searched: {lengths}. Run the command again to go on."
        )
    return ready


async def _with_clips(video: Video, moments: list[Moment], folder: str | Path | None) -> list[Moment]:
    if folder is None:
        return moments
    return await asyncio.to_thread(save_clips, video, moments, Path(folder).absolute())


find = blocking(find_async)
find_all = blocking(find_all_async)
build_index = blocking(build_index_async)
