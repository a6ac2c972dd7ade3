"""The default: get an overview, search, check what was found, and stop when the evidence is enough."""

from longlook import events
from longlook.run import InvalidReply, Run, Verdict
from longlook.strategies.scout.planner import Unaffordable, plan
from longlook.strategies.scout.routine import routine
from longlook.strategies.scout.settings import Settings


async def scout(run: Run, settings: Settings) -> Verdict:
    if not run.model.small if settings.plan is None else settings.plan:
        try:
            return await plan(run, settings)
        except Unaffordable:
            events.notice("The budget is too small for this model to plan its looks, so it gets one search.")
        except InvalidReply as reason:
            if settings.plan or not run.frames_left:
                raise
            events.notice(f"The model does not use its tools as asked, so it gets a fixed routine. {reason}")
    return await routine(run, settings)
