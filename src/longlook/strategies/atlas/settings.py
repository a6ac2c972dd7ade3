"""What `--strategy atlas:KEY=VALUE,...` can set."""

from typing import Any, ClassVar, Literal

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from longlook.run import Budget
from longlook.run.run import Sampling
from longlook.strategies import StrategySettings

Mode = Literal["dfs", "bfs"]

_PRESETS: dict[str, dict[str, Any]] = {
    "sport": {"subtitles": "lean", "workers": 4},
    "lecture": {"mode": "dfs", "subtitles": "doubt", "zoom": "often", "steps": 12},
    "surveillance": {"mode": "bfs", "workers": 7, "sure": 0.9, "confirm": 2, "total_steps": 256},
}


class Settings(StrategySettings):
    SMALL: ClassVar[dict[str, Any]] = {"grid": 3, "steps": 4, "total_steps": 12, "review_every": 0}

    preset: Literal["sport", "lecture", "surveillance"] | None = None
    grid: int = Field(default=8, ge=2, le=16)
    """K, at most. It falls when the model could not read the cells, or the budget could not pay for them."""
    cell: int = Field(default=320, ge=32, le=480)
    depth: NonNegativeInt | Literal["auto", "frame"] = "auto"
    """Only `frame` opens cells that are shorter than a second."""
    frames: Sampling = "fast"
    mode: Mode | Literal["auto"] = "auto"
    workers: int = Field(default=3, ge=1, le=64)
    steps: int | None = Field(default=None, ge=1, le=100)
    """For one region. Left out, it suits the mode and the depth."""
    total_steps: int = Field(default=128, ge=1, le=10_000)
    sure: float = Field(default=0.8, ge=0, le=1)
    """The confidence at which the Master may stop."""
    confirm: NonNegativeInt = 1
    """Rounds that look for rival evidence after the Master first wants to stop."""
    subtitles: Literal["off", "lean", "check", "doubt"] = "check"
    """An answer from subtitles alone ends the search at once, after a look at the pictures, or never."""
    zoom: Literal["as_needed", "often"] = "as_needed"
    review_every: NonNegativeInt = 1
    """Rounds between uncertainty analyses. With 0 there are none."""
    descriptions: bool = True
    """Whether the Master reads what the workers wrote about their evidence."""

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _PRESETS.get(given.get("preset", ""), {}) | given

    @field_validator("depth", mode="before")
    @classmethod
    def _name_every_depth(cls, depth: object) -> object:
        if depth not in ("auto", "frame") and not str(depth).isdecimal():
            raise ValueError("it should be auto, frame or a whole number from 0 up")
        return depth

    def steps_in(self, mode: Mode) -> int:
        return self.steps or (3 if mode == "bfs" else 16 if self.depth == "frame" else 8)

    def budget(self, small_model: bool) -> Budget:
        """Roomy enough that the step budget is what usually ends a long search."""
        looks = self.total_steps + 8
        return Budget(frames=looks * self.grid**2 * 3 // 2, tokens=looks * 12_000)
