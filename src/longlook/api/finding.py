"""`find` and `build_index`."""

import asyncio
import math
from pathlib import Path

from longlook import events, spans
from longlook.api.calls import Source, Time, blocking, opening
from longlook.errors import InputError
from longlook.index import Moment, PictureIndex
from longlook.index.clips import save_clips
from longlook.run import Question
from longlook.spans import Span
from longlook.times import format_time, parse_time
from longlook.video import Video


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
    opened, within = await opening(video, start, end)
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
    return (await _built(*await opening(video, start, end), coarse, max_seconds)).covered()


async def _built(video: Video, within: Span, coarse: bool, max_seconds: float | None) -> PictureIndex:
    seconds = math.inf if max_seconds is None else parse_time(max_seconds)
    index = await PictureIndex.open(video, *within)
    if not await index.build(coarse=coarse, seconds=seconds):
        events.notice(
            f"Time ran out before the index was complete. {format_time(spans.length(index.covered()), 0)} of "
            f"{format_time(within[1] - within[0], 0)} can be searched. Run the command again to go on."
        )
    return index


find = blocking(find_async)
build_index = blocking(build_index_async)
