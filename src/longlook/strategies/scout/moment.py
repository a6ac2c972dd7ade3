"""The routine's answer to a question about one moment, from its words or from its frames."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from longlook.index import Moment, Source
from longlook.run import Quote, Verdict
from longlook.run.answering import answer_from, in_order
from longlook.strategies.scout import kinds
from longlook.strategies.scout.changed import at_its_edge
from longlook.strategies.scout.check import Checker
from longlook.strategies.scout.findings import timed
from longlook.strategies.scout.reading import written_on
from longlook.times import format_time

_REACH = 20.0  # seconds on each side of a moment's best frame that a close look covers
_QUOTED = "the words that match the question"
_SIDE = re.compile(r"\b(after|before)\b(.*)", re.IGNORECASE | re.DOTALL)


async def one_moment(checker: Checker, sources: Sequence[Source]) -> Verdict:
    """A small model is easily distracted, so one moment is picked first and it answers from that alone."""
    run, kind = checker.run, kinds.kind_of(checker.run.question.text)
    side = _SIDE.search(run.question.text) if kind == "beside" else None
    wanted = side[2].strip(" ?") if side else run.question.text
    if not (run.model.small or side):
        return await _all_at_once(checker, sources)
    moments = await run.known.search(wanted, checker.settings.moments, sources)
    if all(moment.weak for moment in moments):
        return _not_found(moments)
    if not (checked := await checker.best_first(moments, wanted)):
        return await _unchecked(checker, moments[0])
    if not checked[0].holds:
        return _not_found([each.moment for each in checked])
    best = checked[0]
    if side:
        return await _beside(checker, best.moment, after=side[1].lower() == "after")
    if isinstance(best.cited[0], Quote):
        quotes = [each.cited[0] for each in checked if each is best or not each.moment.weak]
        said = [quote for quote in quotes if isinstance(quote, Quote)]
        return await _answer(checker, best.moment.position, [], said)
    verdict = (
        await at_its_edge(checker, best) if kind == "change" else kind == "when" and timed(run.question, best)
    )
    return verdict or await _answer(checker, best.moment.position, _around(best.moment))


async def at_the_same_place(checker: Checker) -> Verdict | None:
    """For a follow-up that points back at the last evidence, such as "What colour was it?"."""
    question = checker.run.question
    positions = next((earlier.positions for earlier in reversed(question.earlier) if earlier.positions), ())
    pointing = kinds.SAME_PLACE.search(question.text) or kinds.PRONOUN.search(question.text)
    if not positions or not pointing or kinds.kind_of(question.text) not in ("moment", "beside"):
        return None
    position = positions[0]
    if side := kinds.kind_of(question.text) == "beside" and _SIDE.search(question.text):
        step = 2 if side[1].lower() == "after" else -2
        return await _answer(checker, position + step, [position + n * step for n in (1, 2, 4)])
    if kinds.SAYING.search(question.text):
        cues = await checker.run.known.words("speech", (max(checker.run.start, position - 5), position + 15))
        if cues:
            quote = Quote("speech", cues[0].start, " ".join(cue.text for cue in cues))
            return await _answer(checker, position, [], [quote])
    return await _answer(checker, position, [position])


async def _all_at_once(checker: Checker, sources: Sequence[Source]) -> Verdict:
    """A capable model checks the matches as it answers."""
    run = checker.run
    moments = await run.known.search(run.question.text, checker.settings.moments, sources)
    if not moments:
        return _not_found([])
    quotes = list(filter(None, map(Quote.of, moments)))
    best_first = [position for rank in zip(*map(_around, moments), strict=True) for position in rank]
    verdict = await answer_from(
        run, in_order(await checker.affordable(best_first)), quotes=quotes, may_abstain=True
    )
    if verdict.status == "not_found":
        return verdict
    return replace(verdict, cited=[*verdict.cited, *((quote, _QUOTED) for quote in quotes)])


async def _unchecked(checker: Checker, moment: Moment) -> Verdict:
    """Only the final call is left, so it goes to the search's best match."""
    quotes = list(filter(None, [Quote.of(moment)]))
    return await _answer(checker, moment.position, [] if quotes else [moment.position], quotes)


async def _beside(checker: Checker, moment: Moment, after: bool) -> Verdict:
    edge = moment.span[1 if after else 0]
    positions = [edge + (1 if after else -1) * seconds for seconds in (1.5, 4, 8)]
    return await _answer(checker, positions[0], positions)


async def _answer(
    checker: Checker, position: float, positions: Sequence[float], quotes: Sequence[Quote] = ()
) -> Verdict:
    """From the frames at `positions`, of which the first is the best, and from `quotes`, which lead."""
    run = checker.run
    if kinds.WRITING.search(run.question.text) and all(quote.source != "screen" for quote in quotes):
        frame = await asyncio.to_thread(run.video.frame_at, checker.inside(position))
        quotes = [*quotes, *filter(None, [await written_on(frame)])]
    pictures = await checker.affordable(positions)
    verdict = await answer_from(run, in_order(pictures), quotes=quotes)
    frames = sorted(verdict.cited, key=lambda cited: cited[0] is not pictures[0].frames[0])
    if not quotes or verdict.status != "answered":
        return replace(verdict, cited=frames)
    text = "\n".join(
        [*map(str, quotes), verdict.text if verdict.choice else f"The model adds: {verdict.text}"]
    )
    return replace(verdict, text=text, cited=[*((q, _QUOTED) for q in quotes), *frames])


def _around(moment: Moment, count: int = 3) -> list[float]:
    """The moment's best frame, then others spread over the rest of it."""
    start, end = max(moment.start, moment.time - _REACH), min(moment.end, moment.time + _REACH)
    times = [start + (end - start) * (n + 0.5) / count for n in range(count)]
    times.remove(min(times, key=lambda time: abs(time - moment.time)))
    return [moment.position, *(moment.position - moment.time + time for time in times)]


def _not_found(moments: Sequence[Moment]) -> Verdict:
    text = "Not found. Nothing that was searched matches the question well."
    if moments:
        text += f" The nearest is {Quote.of(moments[0]) or f'at {format_time(moments[0].position)}'}."
    return Verdict(text, status="not_found")
