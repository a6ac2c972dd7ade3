"""The baseline: evenly spread frames, one call."""

from pydantic import Field

from longlook import events, looking
from longlook.run import Budget, Quote, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies import StrategySettings


class Settings(StrategySettings):
    frames: int | None = Field(None, ge=1, le=10_000)
    """Left out, it is the frame budget."""
    size: int = Field(512, ge=32)
    last: bool = False
    """Show the video's final frame in place of the last cell's, for questions that end on a picture."""
    subtitles: bool = False
    """Also give the subtitles, or the transcribed speech."""

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=self.frames or 32, tokens=1_000_000)


async def uniform(run: Run, settings: Settings) -> Verdict:
    count = min(settings.frames or run.frames_left, run.frames_left)
    frames = await run.sample(count, size=settings.size, how="exact")
    if settings.last and frames:
        frames[-1:] = await run.frames_at([run.end], size=settings.size)
    cues = (await run.subtitles()).cues if settings.subtitles else []
    shown = looking.passages(cues, run.model.limits.context_tokens)  # about a quarter of the context
    if len(shown) < len(cues):
        events.notice(f"Only {len(shown)} of {len(cues)} subtitles fit the model's context.")
    return await answer_from_spread(
        run, frames, quotes=[Quote("speech", cue.start, cue.text) for cue in shown]
    )
