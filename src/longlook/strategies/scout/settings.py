"""What `--strategy scout:KEY=VALUE` can set."""

from pydantic import Field

from longlook.run import Budget
from longlook.run.run import Sampling
from longlook.strategies import StrategySettings


class Settings(StrategySettings):
    plan: bool | None = None
    """Whether the model plans its own looks. Left out, every model but a small one does."""
    turns: int = Field(default=16, ge=1, le=200)
    """The most calls that a planner gets."""
    patience: float = Field(default=100, gt=0)
    """Seconds of indexing before the first answer."""
    short: float = Field(default=120, ge=0)
    """Up to this many seconds, a video is looked across without a picture index."""
    moments: int = Field(default=3, ge=1, le=32)
    """How many matches the routine checks."""
    size: int = Field(default=768, ge=32)
    frames: Sampling = "fast"

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=32, tokens=50_000) if small_model else Budget(frames=160, tokens=400_000)

    def searches(self, seconds: float) -> bool:
        return seconds > self.short
