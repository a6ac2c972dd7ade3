"""The routine's answer from one place, once that is chosen: from a few frames of it, or from its words."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from longlook.index.changes import look_alike
from longlook.models import Picture
from longlook.run import OutOfBudget, Quote, Verdict
from longlook.run.answering import CUT_OFF, answer_from
from longlook.strategies.scout import kinds
from longlook.strategies.scout.check import Checker
from longlook.strategies.scout.reading import filling_up, said_at, written_at
from longlook.times import format_time

QUOTED = "the words that match the question"
_SURE = 0.8  # of an option, from one frame


async def answer_at(
    checker: Checker, position: float, positions: Sequence[float], quotes: Sequence[Quote] = ()
) -> Verdict:
    """From the frames at `positions`, of which the first is the best, and from `quotes`, the best first."""
    run = checker.run
    remarks: list[str] = []
    if kinds.SPOKEN.search(run.question.text) and not quotes:
        if not (said := await said_at(run, position)):
            text = f"Not found. Nothing is said around {format_time(position, 0)}."
            return Verdict(text, status="not_found")
        quotes = [said]
    if kinds.WRITING.search(run.question.text):
        quotes, remarks = await _with_writing(checker, position, quotes)
    pictures, told = _unlike(await checker.affordable(positions)), sorted(quotes, key=lambda q: q.position)
    verdict = await _from_the_fewest(checker, pictures, told)
    frames = sorted(verdict.cited, key=lambda cited: cited[0] is not pictures[0].frames[0])
    if not quotes or verdict.status != "answered":
        return replace(verdict, cited=frames)
    if verdict.choice:
        remarks.append(verdict.text)
    elif pictures and not verdict.text.endswith(CUT_OFF):  # to words alone it only adds what it makes up
        remarks.append(f"The model adds: {verdict.text}")
    text = "\n".join([*map(str, told), *remarks])
    return replace(verdict, text=text, cited=[*((quote, QUOTED) for quote in quotes), *frames])


async def _with_writing(
    checker: Checker, position: float, quotes: Sequence[Quote]
) -> tuple[Sequence[Quote], list[str]]:
    """A board or slide is read when it is fullest, since a result comes last. Also says how long it is up."""
    run = checker.run
    screen = filling_up((await asyncio.to_thread(run.known.index.screen)).cues, position)
    (start, end), fullest = screen or ((position, position), position)
    quoted = any(quote.source == "screen" and start - 1 <= quote.position <= end for quote in quotes)
    if (quoted and fullest == position) or not (written := await written_at(run, fullest)):
        return quotes, []
    others = [quote for quote in quotes if quote.source != "screen" or quote.text not in written.text]
    remark = f"That screen is up from {format_time(start, 0)} to {format_time(end, 0)}."
    return [*others, written], [remark] if screen else []


async def _from_the_fewest(checker: Checker, pictures: Sequence[Picture], quotes: Sequence[Quote]) -> Verdict:
    """Each frame costs an embedded model seconds, so one that it has checked may settle a choice alone."""
    run = checker.run
    scored = checker.scores and run.question.options
    if not (scored and len(pictures) > 1 and pictures[0] in run.ledger.counted):
        return await answer_from(run, pictures, quotes=quotes, best_first=True)
    verdict = await answer_from(run, pictures[:1], quotes=quotes)
    if max(verdict.details.get("scores", {}).values(), default=0) < _SURE:
        with suppress(OutOfBudget):
            return await answer_from(run, pictures, quotes=quotes, best_first=True)
    return verdict


def _unlike(pictures: Sequence[Picture]) -> list[Picture]:
    """Without those that look the same as the first."""
    return [*pictures[:1], *(p for p in pictures[1:] if not look_alike(p.image, pictures[0].image))]
