"""The fixed routine for a model that cannot plan: search, check, look closely, answer."""

import math
from collections.abc import Sequence

from longlook import events, extras
from longlook.index import SOURCES, Source
from longlook.run import OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies.scout import kinds
from longlook.strategies.scout.changed import for_good
from longlook.strategies.scout.chapters import summary
from longlook.strategies.scout.check import Checker
from longlook.strategies.scout.moment import at_the_same_place, one_moment
from longlook.strategies.scout.patience import Patience
from longlook.strategies.scout.settings import Settings
from longlook.strategies.scout.several import SEVERAL

_PICTURES: tuple[Source, ...] = ("picture",)
_WORDS: tuple[Source, ...] = ("speech", "screen")
_SPREAD = 12
_ENOUGH = 0.9  # a match this good is not worth keeping the user waiting for a better one


async def routine(run: Run, settings: Settings) -> Verdict:
    question, kind = run.question.text, kinds.kind_of(run.question.text)
    checker, patience = Checker(run, settings), Patience(run, settings.patience)
    if not run.frames_left:
        raise run.ledger.refuse("frames")
    if kind == "whole":
        wants_chapters = kinds.SUMMARY.search(question) and not run.question.options
        return await (summary(run, settings, patience) if wants_chapters else _across(run, settings))
    if verdict := await at_the_same_place(checker) or (await for_good(checker) if kind == "change" else None):
        return verdict

    if not extras.is_installed("local"):
        events.notice("Without the `local` extra only subtitles are searched, beside a spread of frames.")
    visual = kinds.VISUAL.search(question)
    if extras.is_installed("local") and (settings.searches(run.end - run.start) or kind in SEVERAL):
        tries = [_PICTURES, SOURCES] if visual else [SOURCES]
    else:
        kind, tries = "moment", [] if visual else [_WORDS]
    verdict = None
    for sources in tries:
        verdict = await _searched(checker, patience, kind, sources)
        # Shown a spread after all this, a small model would make up an answer.
        last_word = run.model.small and (sources == SOURCES or kinds.SPOKEN.search(question))
        if verdict.status != "not_found" or last_word or not run.frames_left:
            return verdict
    try:
        return await _across(run, settings)
    except OutOfBudget:
        if verdict is None:
            raise
        return verdict


async def _searched(
    checker: Checker, patience: Patience, kind: kinds.Kind, sources: Sequence[Source]
) -> Verdict:
    """Answer from a complete index, or sooner if the evidence is enough. Until then, say the best so far."""
    run, proposed = checker.run, False

    async def answer() -> Verdict:
        several = kind in SEVERAL and await SEVERAL[kind](checker, sources)
        return several or await one_moment(checker, sources)

    await patience.build(sources)
    while patience.may_go_on():
        best = await run.known.search(run.question.text, 1, sources) if kind == "moment" else []
        if best and best[0].score >= _ENOUGH:
            break
        if not proposed:
            run.propose(await answer())
            proposed = True
        await patience.go_on(1.5)
    return await answer()


async def _across(run: Run, settings: Settings) -> Verdict:
    count = min(run.frames_left, _SPREAD if run.model.small else 32, math.ceil(run.end - run.start) + 3)
    frames = await run.sample(count, size=settings.size, how=settings.frames)
    return await answer_from_spread(run, frames, may_abstain=True)
