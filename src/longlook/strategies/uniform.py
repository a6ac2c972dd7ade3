"""The baseline: evenly spread frames, one call."""

from pydantic import Field

from longlook.run import Budget, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies import StrategySettings


class Settings(StrategySettings):
    frames: int | None = Field(None, ge=1, le=10_000)
    """Left out, it is the frame budget."""
    size: int = Field(512, ge=32)
    last: bool = False
    """Show the video's final frame in place of the last cell's, for questions that end on a picture."""

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=self.frames or 32, tokens=1_000_000)


async def uniform(run: Run, settings: Settings) -> Verdict:
    count = min(settings.frames or run.frames_left, run.frames_left)
    frames = await run.sample(count, size=settings.size, how="exact")
    if settings.last and frames:
        frames[-1:] = await run.frames_at([run.end], size=settings.size)
    return await answer_from_spread(run, frames)
