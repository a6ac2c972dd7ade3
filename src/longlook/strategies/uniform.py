"""The baseline: evenly spread frames, one call."""

from pydantic import Field

from longlook.run import Budget, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies import StrategySettings


class Settings(StrategySettings):
    frames: int | None = Field(None, ge=1, le=10_000)
    """Left out, it is the frame budget."""
    size: int = Field(512, ge=32)

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=self.frames or 32, tokens=1_000_000)


async def uniform(run: Run, settings: Settings) -> Verdict:
    count = min(settings.frames or run.frames_left, run.frames_left)
    return await answer_from_spread(run, await run.sample(count, size=settings.size, how="exact"))
