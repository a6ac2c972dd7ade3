"""The tools that use the index or a model. Their docstrings are what the host's model is told."""

import asyncio
import threading
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

from pydantic import Field

from longlook import events, extras, spans
from longlook.api import ask_async
from longlook.index import SOURCES, Index, Moment, Source
from longlook.mcp.arguments import End, Name, Offset, Time, stretch
from longlook.mcp.jobs import Job
from longlook.mcp.pictures import drawing, pictured, side_for
from longlook.mcp.results import Data, Result, fitting, page, place, ranges, shortened, stamp
from longlook.run import Answer, Question, describe
from longlook.spans import Span
from longlook.video import Frame, Video

_TURN = 12.0  # seconds of indexing between two partial results
_PIECE = 600.0  # seconds of video that are transcribed before checking whether the page is full
_SHOWN = 6  # pieces of evidence on the picture
_WITHOUT = "use highlights, zoom and crop, which can do without"
_turns: WeakKeyDictionary[Video, asyncio.Lock] = WeakKeyDictionary()


async def search(
    job: Job,
    video: Name,
    query: Annotated[
        str, Field(description="A caption of the picture, or the very words said or shown, such as: error")
    ],
    sources: Annotated[
        tuple[Source, ...],
        Field(min_length=1, description="screen is text on the screen. Naming only one is much quicker."),
    ] = SOURCES,
    top: Annotated[int, Field(ge=1, le=24)] = 8,
    start: Time = "0",
    end: End = "",
) -> Result:
    """The moments that best match a query, best first, with a picture of each.

    Some are listed even if the thing never occurs, so look at them. A weak one may be chance.
    The first search of a video indexes it, which can take minutes. Until then, results are partial.
    """
    words = Question(query).text
    opened, span = await _opened(job, video, start, end)
    index = Index(opened, *span)
    if not extras.is_installed("local"):
        if "speech" not in sources or not (await asyncio.to_thread(index.speech)).cues:
            extras.require("local", "Searching anything but subtitles", _WITHOUT)
        events.notice("Without longlook's `local` extra, only the subtitles are searched, by keyword.")
    complete = False
    while not complete:
        async with _turn(opened):
            complete = await index.build(sources=sources, seconds=_TURN)
        moments = await index.search(words, top, sources=sources, refine=complete)
        covered = await asyncio.to_thread(index.covered)
        gaps = {source: spans.gaps(covered[source], *span) for source in sources}
        found = await asyncio.to_thread(_found, opened, moments)
        left = 0 if complete else await asyncio.to_thread(index.seconds_needed, sources)
        job.so_far = found.adding(
            indexing_seconds_left=round(left),
            not_searched={source: ranges(gaps[source]) for source in gaps if gaps[source]},
        )
    return job.so_far


async def transcript(
    job: Job,
    video: Name,
    start: Time = "0",
    end: End = "",
    source: Annotated[
        Literal["speech", "screen"], Field(description="screen gives the text on the screen instead.")
    ] = "speech",
    offset: Offset = 0,
) -> Result:
    """What is said in a stretch, as [start, end, text] lines: the subtitles, or else transcribed here.

    A result holds about 15 minutes of talk. To find something in a long video, search first.
    """
    opened, (first, last) = await _opened(job, video, start, end)
    index = Index(opened, first, last)
    read = index.speech if source == "speech" else index.screen
    if not extras.is_installed("local") and not (await asyncio.to_thread(read)).cues:
        extras.require("local", "Reading anything but subtitles", _WITHOUT)
    reached = first
    while reached < last:
        async with _turn(opened):
            piece = reached, min(last, reached + _PIECE)
            if await index.within(*piece).build(sources=[source], seconds=_TURN):
                reached = piece[1]
        cues = (await asyncio.to_thread(read)).between(first, piece[1])
        lines = ([stamp(cue.start), stamp(cue.end), shortened(cue.text, 2000)] for cue in cues[offset:])
        missing = spans.gaps((await asyncio.to_thread(index.covered))[source], first, last)
        job.so_far = Result(page("lines", lines, offset, len(cues))).adding(not_read=ranges(missing))
        if reached == piece[1] and "next_offset" in job.so_far.data:  # with no holes, so the offsets hold
            break
    if not cues:
        events.notice("No speech was found there." if source == "speech" else "No text was found there.")
    return job.so_far


async def ask(
    job: Job,
    video: Name,
    question: str,
    options: Annotated[tuple[str, ...], Field(description="The possible answers, if there is a list.")] = (),
    start: Time = "0",
    end: End = "",
) -> Result:
    """Have longlook's own model search the video and answer, with the frames that it cites.

    This takes minutes and saves your context. That model may be far weaker than you, or cost the user money,
    so prefer to look yourself, and check its evidence.
    """
    setup = job.setup
    opened, (first, last) = await _opened(job, video, start, end)

    def hear(event: events.Event) -> None:
        if event.kind == "provisional":
            job.so_far = Result({"answer_so_far": shortened(event.data["text"], 2000)})
        elif event.kind == "start":
            job.hurry = hurry

    hurry = threading.Event()
    with events.listen(hear):
        answer = await ask_async(
            opened,
            question,
            options or None,
            model=setup.model,
            base_url=setup.base_url,
            start=first,
            end=last,
            max_cost=setup.max_cost,
            hurry=hurry,
        )
    return await asyncio.to_thread(_answered, opened, answer)


async def _opened(job: Job, name: str, start: str, end: str) -> tuple[Video, Span]:
    video = await asyncio.to_thread(job.setup.shelf.open, name)
    return video, stretch(video, start, end)


def _turn(video: Video) -> asyncio.Lock:
    """Jobs on one video take turns at indexing it, so that none repeats another's work."""
    return _turns.setdefault(video, asyncio.Lock())


def _found(video: Video, moments: list[Moment]) -> Result:
    def listed(moment: Moment) -> Data:
        start, end = moment.span
        return (
            Result(place(video, moment))
            .adding(
                start=stamp(start),
                end=stamp(end),
                matched=moment.matched,
                quote=shortened(moment.quote or "", 200),
                weak=moment.weak,
            )
            .data
        )

    if not moments:
        return Result({"moments": []})
    with drawing():
        shown = video.frames_at([moment.position for moment in moments], side_for(len(moments)))
        labels = [stamp(moment.position) for moment in moments]
        return Result({"moments": fitting(map(listed, moments))}, pictured(shown, labels))


def _answered(video: Video, answer: Answer) -> Result:
    evidence = fitting(
        (
            place(video, item)
            | {"note": shortened(item.note, 300), "source": item.source}
            | ({"quote": shortened(item.quote, 300)} if item.quote else {})
            for item in answer.evidence
        ),
        12_000,
    )
    shown = [Frame(item.time, item.image, item.video, item.position) for item in answer.evidence[:_SHOWN]]
    data = {"answer": shortened(answer.text, 4000), "status": answer.status, "evidence": evidence}
    return Result(data, pictured(shown) if shown else None).adding(
        choice=answer.choice,
        evidence_left_out=len(answer.evidence) - len(evidence),
        cut_short_by=answer.exhausted,
        coverage=describe.seen(answer.coverage),
        usage=describe.spent(answer.usage),
        model=answer.model,
        small_model=answer.small_model,
        run=str(answer.folder),
    )
