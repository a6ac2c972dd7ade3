"""A planner's ways of looking. Each docstring is what the model reads of that tool."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from longlook import events, looking, spans
from longlook.index import SOURCES, Moment, Source, watch
from longlook.index.watch.masks import padded
from longlook.models import Part
from longlook.run import Quote
from longlook.spans import Span
from longlook.strategies.scout.desk import Desk
from longlook.strategies.scout.reading import written_on
from longlook.times import format_time, parse_time
from longlook.video import Frame, distinct

Time = Annotated[
    float, BeforeValidator(lambda time: parse_time(str(time))), WithJsonSchema({"type": "string"})
]
Box = Annotated[list[float], Field(min_length=4, max_length=4)]
_WHOLE = [0.0, 0.0, 1.0, 1.0]
_TOP, _WORTH_SEEING = 6, 0.02  # matches, and the share of the best score below which one is not shown
_FOLLOWED, _FOLLOWING = 3, 12.0  # the best spoken matches come with the lines of the next seconds
_NAMES = {"picture": "pictures", "speech": "speech", "screen": "screen text"}


class Action(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, model_title_generator=lambda action: action.__name__.lower()
    )


class Look(Action):
    @abstractmethod
    async def take(self, desk: Desk) -> list[Part]: ...


class Search(Look):
    """Find moments by what is shown, said or written on screen. For pictures write a short English caption
    of the scene ("a white van at a gate"), not a question. For words write what would be said or written.
    Returns the `top` matches, with the words or a small frame of the likely ones. Scores are rough: 0.1 is
    often right when the rest are far lower. To find every occurrence raise `top`, which shows them all.
    """

    query: str = Field(min_length=1, max_length=500)
    source: Literal["all", "picture", "speech", "screen"] = "all"
    top: int = Field(_TOP, ge=1, le=30)
    start: Time | None = None
    end: Time | None = None

    async def take(self, desk: Desk) -> list[Part]:
        sources = SOURCES if self.source == "all" else (self.source,)
        start, end = span = _step(f"Searching for “{self.query}”", desk.span(self.start, self.end))
        await desk.patience.build(sources)
        ranked = await desk.run.known.search(
            self.query, self.top + 200 * (span != desk.span(0, None)), sources
        )
        moments = [moment for moment in ranked if start <= moment.position <= end][: self.top]
        least = max((moment.score for moment in moments), default=0) * _WORTH_SEEING * (self.top <= _TOP)
        pictured = [m for m in moments if "picture" in m.matched and m.score >= least]
        frames = await desk.run.frames_at([m.position for m in pictured[: desk.frames_left]], size=512)
        sheet = desk.sheet(distinct(frames)) if frames else []
        ids = {moment: desk.id_of(frame) for moment, frame in zip(pictured, frames, strict=False)}
        lines = []
        for rank, moment in enumerate(moments):
            lines.append(_match(desk, moment, ids.get(moment)))
            if rank < _FOLLOWED and "speech" in moment.matched and not moment.weak:
                lines += await _said_next(desk, moment)
        ending = "There is no other match."
        if len(moments) == self.top:
            ending = "Any others are weaker still." if moments[-1].weak else "Raise `top` for more."
        return ["\n".join([*lines, ending, _missing(desk, sources, span)]), *sheet]


class Transcript(Look):
    """Read what is said in a range, or the text of its slides and screens. A range with too many words is
    given as evenly spaced passages.
    """

    start: Time
    end: Time
    source: Literal["speech", "screen"] = "speech"

    async def take(self, desk: Desk) -> list[Part]:
        span = _step(f"Reading the {_NAMES[self.source]}", desk.span(self.start, self.end))
        cues = await desk.patience.words(self.source, span)
        room = min(24_000, desk.run.model.limits.context_tokens // 2)
        shown = looking.passages(cues, room)
        lines = [desk.line(Quote(self.source, max(cue.start, desk.run.start), cue.text)) for cue in shown]
        if len(shown) < len(cues):
            lines.append(f"Those are {len(shown)} of {len(cues)} lines. A shorter range gives them all.")
        return ["\n".join([*(lines or [f"No {_NAMES[self.source]}."]), _missing(desk, [self.source], span)])]


class Sheet(Look):
    """See a range at a glance: `count` small frames, spread evenly, on one picture."""

    start: Time
    end: Time
    count: int = Field(12, ge=1, le=36)

    async def take(self, desk: Desk) -> list[Part]:
        span = _step("Looking across", desk.span(self.start, self.end))
        return desk.sheet(await _spread(desk, span, self.count))


class Frames(Look):
    """See `count` large frames, spread evenly over a range. Give the same start and end for one frame."""

    start: Time
    end: Time
    count: int = Field(4, ge=1, le=16)

    async def take(self, desk: Desk) -> list[Part]:
        span = _step("Looking closely", desk.span(self.start, self.end))
        return desk.pictures(await _spread(desk, span, self.count))


class Crop(Look):
    """See one frame, or a box in it, at full resolution. `read` also gives the text in it by OCR."""

    time: Time
    box: Box = _WHOLE
    read: bool = False

    async def take(self, desk: Desk) -> list[Part]:
        _step("Looking at a detail", desk.span(self.time, self.time))
        (frame,) = await _cropped(desk, [self.time], self.box)
        parts = desk.pictures([frame])
        if self.read:
            quote = await written_on(frame)
            parts.append(f"\nBy OCR, which can err: {desk.line(quote)}" if quote else "\nOCR gave no text.")
        return parts


class Compare(Look):
    """See a list of times side by side: the whole frames, or the same box of each."""

    times: list[Time] = Field(min_length=2, max_length=16)
    box: Box = _WHOLE

    async def take(self, desk: Desk) -> list[Part]:
        _step("Comparing moments", desk.span(min(self.times), max(self.times)))
        return desk.sheet(await _cropped(desk, self.times, self.box))


class Changes(Look):
    """With a still camera: list what appeared, vanished or moved for good in a range, however small, each
    with its box and a crop before and after. Passers-by, clocks and light are ignored.
    """

    start: Time | None = None
    end: Time | None = None

    async def take(self, desk: Desk) -> list[Part]:
        span = _step("Looking for lasting changes", desk.span(self.start, self.end))
        changes = await asyncio.to_thread(watch.lasting_changes, desk.run.video, span)
        if not changes:
            return ["No lasting change, or the camera moves. Something brief shows in a shorter range."]
        lines: list[str] = []
        crops: list[Frame] = []
        for change in changes:
            times = change.before[1], change.after[0]
            between = " and ".join(format_time(time, 2) for time in times)
            lines.append(f"- {change.kind} between {between}, box {[round(edge, 3) for edge in change.box]}")
            if len(crops) + 2 <= desk.frames_left:
                frames = await asyncio.to_thread(desk.run.video.frames_at, times)
                crops += [looking.crop(frame, padded(change.box, 0.5), 384) for frame in frames]
        return ["\n".join([*lines, ""]), *(desk.sheet(crops) if crops else [])]


class Pinpoint(Look):
    """For a box that looks one way at `start` and another at `end`: find the last frame before the change
    and the first after it, however long the range. What hides the box briefly is ignored. Check in the two
    frames that it is the change you meant.
    """

    start: Time
    end: Time
    box: Box = _WHOLE

    async def take(self, desk: Desk) -> list[Part]:
        span = _step("Pinpointing a change", desk.span(self.start, self.end))
        left, top, right, bottom = self.box
        found = await asyncio.to_thread(watch.narrow, desk.run.video, (left, top, right, bottom), *span)
        if found is None:
            return ["The box looks the same at both times."]
        last, first = found.last.position, found.first.position
        text = f"The last frame before the change is at {format_time(last, 2)}, and the first after it at "
        hidden = [(last + first) / 2] if first - last > 1 else []
        text += f"{format_time(first, 2)}.{' The box is hidden in between.' * bool(hidden)}"
        frames = await desk.run.frames_at([first, last, *hidden][: desk.allow(3)], size=desk.settings.size)
        return [text, *desk.pictures(distinct(frames))]


LOOKS: list[type[Look]] = [Search, Transcript, Sheet, Frames, Crop, Compare, Changes, Pinpoint]


def _step(text: str, span: Span) -> Span:
    events.emit("step", text=text, start=span[0], end=span[1])
    return span


def _match(desk: Desk, moment: Moment, frame_id: str | None) -> str:
    start, end = moment.span
    line = (
        f"- {format_time(start)} to {format_time(end)}, best at "
        f"{format_time(moment.position, 2)}: {'a weak' if moment.weak else 'a'} match of "
        f"{' and '.join(_NAMES[source] for source in moment.matched)}, {moment.score:.2f}"
        f"{f', shown as {frame_id}' if frame_id else ''}"
    )
    if quote := Quote.of(moment):
        line += f"\n  {desk.line(quote)}"
    return line


async def _said_next(desk: Desk, moment: Moment) -> list[str]:
    """A match often only names the subject, and what is said of it follows."""
    end = moment.span[1]
    cues = (await asyncio.to_thread(desk.run.known.index.speech)).between(end, end + _FOLLOWING)
    return [f"  {desk.line(Quote('speech', cue.start, cue.text))}" for cue in cues if cue.start > end - 0.5][
        :3
    ]


def _missing(desk: Desk, sources: Sequence[Source], span: Span) -> str:
    """A sentence for each source that the look did not cover."""
    left_out = {source: spans.length(desk.run.known.unconsulted(source, span)) for source in sources}
    step = (desk.run.known.picture_step or 1) if "picture" in sources else 1
    return f"Only a picture every {step:g} s is indexed so far.\n" * (step > 1) + "".join(
        f"{format_time(seconds, 0)} of the {_NAMES[source]} is not fully indexed, so this may miss things.\n"
        for source, seconds in left_out.items()
        if seconds >= 1
    )


async def _spread(desk: Desk, span: Span, count: int) -> list[Frame]:
    count, size = desk.allow(count), desk.settings.size
    if span[0] == span[1]:
        return await desk.run.frames_at(span[:1], size=size)
    return looking.some(await desk.run.sample(count, span, size=size, how=desk.settings.frames))


async def _cropped(desk: Desk, times: Sequence[float], box: Sequence[float]) -> list[Frame]:
    positions = [desk.span(time, time)[0] for time in times[: desk.allow(len(times))]]
    frames = distinct(await asyncio.to_thread(desk.run.video.frames_at, positions))
    return [looking.crop(frame, box, desk.side) for frame in frames]
