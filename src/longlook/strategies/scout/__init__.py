"""The default: search the index, look closely at the best moments, check them, answer."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from pydantic import Field

from longlook import events
from longlook.index import Moment
from longlook.models import embedded
from longlook.run import Budget, OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from, answer_from_spread, looks
from longlook.run.run import Sampling
from longlook.strategies import StrategySettings
from longlook.strategies.scout.check import likeliest
from longlook.strategies.scout.plan import descriptions
from longlook.video import Frame

_REACH = 20.0  # seconds on each side of a moment's best frame that a close look covers


class Settings(StrategySettings):
    short: float = Field(120, ge=0)
    """Up to this many seconds, a video is looked across without an index."""
    moments: int = Field(3, ge=1, le=32)
    """How many are checked in a round, for each description."""
    size: int = Field(768, ge=32)
    frames: Sampling = "fast"

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=12, tokens=50_000) if small_model else Budget(frames=48, tokens=400_000)


async def scout(run: Run, settings: Settings) -> Verdict:
    length = run.end - run.start
    leads, runners_up = (
        await _search(run, settings) if length > settings.short and run.frames_left else ([], [])
    )
    if not leads:
        frames = await _across(run, settings, min(32, math.ceil(length) + 3))
        return await answer_from_spread(run, frames, may_abstain=True)
    if run.model.small:
        return await _check_then_answer(run, settings, [*leads, *runners_up])
    return await _answer_or_widen(run, settings, leads[: run.frames_left], runners_up)


async def _search(run: Run, settings: Settings) -> tuple[list[Moment], list[Moment]]:
    """The leads, which are each description's best moment and its next few unless weak, then the rest."""
    if not embedded.is_installed():
        events.notice("Without the `local` extra there is no search, so only a spread of frames is seen.")
        return [], []
    try:
        ranked = [await run.search(text, 2 * settings.moments) for text in await descriptions(run)]
    except OutOfBudget:
        return [], []
    found: dict[float, tuple[Moment, bool]] = {}
    for rank, moments in enumerate(zip_longest(*ranked)):
        for moment in filter(None, moments):
            found.setdefault(moment.position, (moment, rank < (1 if moment.weak else settings.moments)))
    return [m for m, leads in found.values() if leads], [m for m, leads in found.values() if not leads]


async def _check_then_answer(run: Run, settings: Settings, moments: list[Moment]) -> Verdict:
    """A small model is easily distracted, so one moment is picked first and it answers from that alone."""
    moment, best = await likeliest(run, moments[: min(settings.moments, run.frames_left)], settings.size)
    if moment.weak:
        events.notice("Nothing in the video matches the question well, so the answer may be a guess.")
    spare = run.frames_left - (best not in run.ledger.counted)
    _, *around = await _close_look(run, settings, moment, 1 + min(2, spare))
    pictures = sorted([best, *looks(around)], key=lambda picture: picture.frames[0].time)
    verdict = await answer_from(run, pictures)
    return replace(verdict, cited=sorted(verdict.cited, key=lambda cited: cited[0] is not best.frames[0]))


async def _answer_or_widen(
    run: Run, settings: Settings, leads: list[Moment], runners_up: list[Moment]
) -> Verdict:
    """A capable model checks as it answers. If it finds nothing, it sees the runners-up and the whole."""
    each = min(4, run.frames_left // len(leads))
    frames = [frame for moment in leads for frame in await _close_look(run, settings, moment, each)]
    verdict = await answer_from(run, looks(_in_order(frames)), may_abstain=True)
    if verdict.status != "not_found":
        return verdict

    runners_up = runners_up[: run.frames_left // 2]
    frames = [frame for moment in runners_up for frame in await _close_look(run, settings, moment, 2)]
    frames += await _across(run, settings, min(16, run.frames_left - len(frames)))
    with suppress(OutOfBudget):
        verdict = await answer_from_spread(run, _in_order(frames), may_abstain=True)
    return verdict


async def _close_look(run: Run, settings: Settings, moment: Moment, count: int) -> list[Frame]:
    """The moment's best frame, then others spread over the rest of it."""
    start, end = max(moment.start, moment.time - _REACH), min(moment.end, moment.time + _REACH)
    times = [start + (end - start) * (n + 0.5) / count for n in range(count)]
    times.remove(min(times, key=lambda time: abs(time - moment.time)))
    offset = moment.position - moment.time
    frames = await run.frames_at([moment.position, *(offset + time for time in times)], size=settings.size)
    return list({frame.position: frame for frame in frames}.values())


async def _across(run: Run, settings: Settings, count: int) -> list[Frame]:
    return await run.sample(min(count, run.frames_left), size=settings.size, how=settings.frames)


def _in_order(frames: list[Frame]) -> list[Frame]:
    return sorted({frame.position: frame for frame in frames}.values(), key=lambda frame: frame.position)
