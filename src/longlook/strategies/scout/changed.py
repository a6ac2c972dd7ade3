"""When something appeared or vanished: the last frame before the change and the first after it."""

import asyncio
import re
from dataclasses import replace
from functools import partial

from longlook import events
from longlook.index import watch
from longlook.models import Picture, Request, user
from longlook.prompts import Prompts
from longlook.run import Question, Verdict
from longlook.run.answer import Citation
from longlook.run.answering import answer_from, in_order
from longlook.strategies.scout import kinds
from longlook.strategies.scout.check import Checked, Checker
from longlook.strategies.scout.findings import concluded, seconds_from, timed
from longlook.strategies.scout.reading import clock_at
from longlook.times import format_time
from longlook.video import Frame

_prompts = Prompts(__file__)
_EDGE = 2.0  # seconds by which the index may misplace the edge of a match


async def for_good(checker: Checker) -> Verdict | None:
    """Before a still camera, with no index. None if no lasting change fits the question."""
    run = checker.run
    events.emit("step", text="Looking for lasting changes", start=run.start, end=run.end)
    for found in await watch.find_change(run.video, (run.start, run.end), run.question.text, top=1):
        if found.score is not None:  # or else it may be some other thing
            return await _told(checker, found.transition, going=_is_going(run.question, found.change.kind))
    return None


async def at_its_edge(checker: Checker, sighting: Checked) -> Verdict | None:
    """For something that the search found, which was in view for a while."""
    run, moment = checker.run, sighting.moment
    going = _is_going(run.question)
    edge = moment.span[1 if going else 0]
    around = run.inside(edge - _EDGE), run.inside(edge + _EDGE)
    transition = await asyncio.to_thread(watch.narrow, run.video, (0, 0, 1, 1), *around)
    if transition and (verdict := await _told(checker, transition, going)):
        return replace(verdict, cited=[*verdict.cited, sighting.cited])
    return timed(run.question, sighting)


def _is_going(question: Question, seen: watch.Kind = "changed") -> bool:
    asked = watch.kind_asked(question.text)
    return (seen if asked == "changed" else asked) != "appeared"


async def _told(checker: Checker, transition: watch.Transition, going: bool) -> Verdict | None:
    run, last, first = checker.run, transition.last.position, transition.first.position
    pictures = await checker.affordable([first, last, (last + first) / 2 if first - last > 1 else last - 1])
    if len(pictures) < 2:
        return None
    without, with_it = "without it", "with it"
    before, after = (with_it, without) if going else (without, with_it)
    times = [_when(frame, len(run.video.files) > 1) for frame in (transition.last, transition.first)]
    text = f"The last frame {before} is at {times[0]}, and the first {after} at {times[1]}."
    if not run.question.options and (clock := await clock_at(run, first)):
        text += f" The clock in the picture then reads “{clock}”."
    cited: list[Citation] = [
        (pictures[0].frames[0], f"the first frame {after}"),
        (pictures[1].frames[0], f"the last frame {before}"),
    ]
    verdict = concluded(run.question, text, cited, partial(seconds_from, first))
    if verdict is None:  # the options are not times
        return replace(await answer_from(run, in_order(pictures)), details={"finding": text})
    seen = await _described(checker, in_order(pictures))
    if kinds.WHO.search(run.question.text) and not run.question.options:
        extra = [(picture.frames[0], seen) for picture in pictures[2:]]
        return replace(verdict, text=f"{text} The model sees there: {seen}", cited=[*cited, *extra])
    return verdict


async def _described(checker: Checker, pictures: list[Picture]) -> str:
    request = Request([user(*pictures, _prompts("changed"))], max_tokens=32)
    reply = await checker.run.call(request, role="answer", final=True)
    return re.split(r"\. |,? and ", " ".join(reply.message.text.split()))[0]  # the rest is mostly made up


def _when(frame: Frame, name_file: bool) -> str:
    return format_time(frame.time, 2) + f" in {frame.video.name}" * name_file
