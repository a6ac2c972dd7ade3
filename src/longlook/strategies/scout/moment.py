"""The routine for a question about one moment: choosing the place to answer from."""

import re
from collections.abc import Sequence
from dataclasses import replace

from longlook.index import Moment, Source
from longlook.run import Quote, Verdict
from longlook.run.answering import answer_from
from longlook.strategies.scout import kinds
from longlook.strategies.scout.changed import at_its_edge
from longlook.strategies.scout.check import Checker, around
from longlook.strategies.scout.findings import timed
from longlook.strategies.scout.place import QUOTED, answer_at
from longlook.strategies.scout.reading import said_at, written_at
from longlook.times import format_time

_PASSAGES = 6  # that an open answer quotes at most
_SIDE = re.compile(r"\b(after|before)\b(.*)", re.IGNORECASE | re.DOTALL)


async def one_moment(checker: Checker, sources: Sequence[Source]) -> Verdict:
    """A small model is easily distracted, so one moment is picked first and it answers from that alone."""
    run, kind = checker.run, kinds.kind_of(checker.run.question.text)
    side = _SIDE.search(run.question.text) if kind == "beside" else None
    wanted = side[2].strip(" ?") if side else run.question.text
    if not (run.model.small or side):
        return await _all_at_once(checker, sources)
    matches = await run.known.search(wanted, max(checker.settings.moments, _PASSAGES), sources)
    moments = matches[: checker.settings.moments]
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
        # The best match is often the line that only announces the subject, and a decision may be undone.
        rivals = [each.moment for each in checked] if run.question.options else matches
        others = (Quote.of(moment) for moment in rivals if not moment.weak)
        quotes = list(dict.fromkeys([best.cited[0], *filter(None, others)]))
        return await answer_at(checker, best.moment.position, [], quotes)
    verdict = (
        await at_its_edge(checker, best) if kind == "change" else kind == "when" and timed(run.question, best)
    )
    return verdict or await answer_at(checker, best.moment.position, around(best.moment))


async def at_the_same_place(checker: Checker) -> Verdict | None:
    """For a follow-up that points back at the last evidence, such as "What colour was it?"."""
    question = checker.run.question
    positions = question.last_evidence
    pointing = kinds.SAME_PLACE.search(question.text) or kinds.PRONOUN.search(question.text)
    if not positions or not pointing or kinds.kind_of(question.text) not in ("moment", "beside"):
        return None
    position = positions[0]
    if side := kinds.kind_of(question.text) == "beside" and _SIDE.search(question.text):
        step = 2 if side[1].lower() == "after" else -2
        return await answer_at(checker, position + step, [position + n * step for n in (1, 2, 4)])
    if kinds.SAYING.search(question.text) and (said := await said_at(checker.run, position)):
        return await answer_at(checker, position, [], [said])
    if kinds.WRITING.search(question.text):
        for place in positions:  # words that were heard may have had only the speaker in view
            if written := await written_at(checker.run, place):
                return await answer_at(checker, place, [place], [written])
    return await answer_at(checker, position, [position])


async def _all_at_once(checker: Checker, sources: Sequence[Source]) -> Verdict:
    """A capable model checks the matches as it answers."""
    run = checker.run
    moments = await run.known.search(run.question.text, checker.settings.moments, sources)
    if not moments:
        return _not_found([])
    quotes = list(filter(None, map(Quote.of, moments)))
    best_first = [position for rank in zip(*map(around, moments), strict=True) for position in rank]
    pictures = await checker.affordable(best_first)
    verdict = await answer_from(run, pictures, quotes=quotes, may_abstain=True, best_first=True)
    if verdict.status == "not_found":
        return verdict
    return replace(verdict, cited=[*verdict.cited, *((quote, QUOTED) for quote in quotes)])


async def _unchecked(checker: Checker, moment: Moment) -> Verdict:
    """Only the final call is left, so it goes to the search's best match."""
    quotes = list(filter(None, [Quote.of(moment)]))
    return await answer_at(checker, moment.position, [] if quotes else [moment.position], quotes)


async def _beside(checker: Checker, moment: Moment, after: bool) -> Verdict:
    edge = moment.span[1 if after else 0]
    positions = [edge + (1 if after else -1) * seconds for seconds in (1.5, 4, 8)]
    return await answer_at(checker, positions[0], positions)


def _not_found(moments: Sequence[Moment]) -> Verdict:
    text = "Not found. Nothing that was searched matches the question well."
    if moments:
        text += f" The nearest is {Quote.of(moments[0]) or f'at {format_time(moments[0].position)}'}."
    return Verdict(text, status="not_found")
