"""The default: get an overview, search, check what was found, and stop when the evidence is enough."""

from longlook import events
from longlook.run import InvalidReply, Run, Verdict
from longlook.strategies.scout.planner import CannotPlan, plan
from longlook.strategies.scout.routine import routine
from longlook.strategies.scout.settings import Settings


async def scout(run: Run, settings: Settings) -> Verdict:
    if not run.model.small if settings.plan is None else settings.plan:
        try:
            return await plan(run, settings)
        except CannotPlan as reason:
            events.notice(f"{reason}, so it gets a fixed routine.")
        except InvalidReply as reason:
            if settings.plan or not run.frames_left:
                raise
            events.notice(f"The model does not use its tools as asked, so it gets a fixed routine. {reason}")
        await run.hold_back(pictures=1, size=512)  # no longer for the planner's long conversation
    return await routine(run, settings)
