"""The floor: what the model answers with no frames at all."""

from longlook.run import Run, Verdict
from longlook.run.answering import answer_from
from longlook.strategies import StrategySettings


async def blind(run: Run, settings: StrategySettings) -> Verdict:
    return await answer_from(run, [])
