"""The default: get an overview, search, check what was found, and stop when the evidence is enough."""

from longlook.run import Run, Verdict
from longlook.strategies.scout.planner import plan
from longlook.strategies.scout.routine import routine
from longlook.strategies.scout.settings import Settings


async def scout(run: Run, settings: Settings) -> Verdict:
    plans = not run.model.small if settings.plan is None else settings.plan
    return await (plan if plans else routine)(run, settings)
