"""LensWalk (arXiv 2603.24558): a reasoner plans one look at a time, and an observer reports what it shows."""

from contextlib import suppress

from longlook import events
from longlook.run import OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies.lenswalk.memory import Memory
from longlook.strategies.lenswalk.reasoner import Reasoner
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import Finish
from longlook.strategies.lenswalk.walk import Walk
from longlook.video import DamageError


async def lenswalk(run: Run, settings: Settings) -> Verdict:
    model = await run.open_model(settings.reasoner) if settings.reasoner else run.model
    walk, memory = Walk(run, settings), Memory(run, model)
    reasoner = Reasoner(run, settings, model, walk, memory)
    await reasoner.begin()
    verdict = await _look_until_finish(reasoner, walk, memory)
    if verdict is None:
        verdict = await (reasoner.demand_answer() if walk.reports else _without_looks(run, settings))
    return verdict.with_details(**walk.details(), errors=reasoner.errors, subjects=memory.table)


async def _look_until_finish(reasoner: Reasoner, walk: Walk, memory: Memory) -> Verdict | None:
    """The paper's loop: plan, observe, remember. None if the calls or the budget run out first."""
    with suppress(OutOfBudget):
        while await reasoner.may_go_on():
            reply = await reasoner.plan()
            try:
                action = reasoner.read(reply)
                if isinstance(action, Finish):
                    return reasoner.conclude(action)
                report = await walk.observe(action)
            except (ValueError, DamageError) as error:
                reasoner.correct(reply, error)
            else:
                await reasoner.hear(reply, report)
                await memory.update(walk.reports)
    return None


async def _without_looks(run: Run, settings: Settings) -> Verdict:
    events.notice("No planned look could be made, so the answer comes from evenly spread frames.")
    count = min(settings.focus_frames, run.frames_left)
    frames = await run.sample(count, size=settings.scan_size, how=settings.frames)
    return await answer_from_spread(run, frames)
