"""The paper's budgets, and a switch for each of its ablations."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from longlook.run import Budget
from longlook.run.run import Sampling
from longlook.strategies import StrategySettings


class Settings(StrategySettings):
    SMALL: ClassVar[dict[str, Any]] = {
        "calls": 4,
        "scans": 1,
        "scan_frames": 16,
        "slices": 4,
        "focus_frames": 6,
        "stitch_frames": 8,
        "reply_tokens": 48,
        "memory": False,
        "subtitles": False,
    }

    reasoner: str | None = None
    """The model that plans, which may be text-only. The run's model observes, and by default plans."""
    calls: int = Field(default=20, ge=2, le=200)
    """Tool calls, `finish` included."""

    scan: bool = True
    focus: bool = True
    stitch: bool = True
    anchors: Literal["frames", "bins", "off"] = "frames"
    memory: bool = True
    subtitles: bool = True
    scans: int | None = Field(default=None, ge=1)
    """Scan Search is withdrawn after this many uses."""
    verify: bool = False
    """`finish` is offered only after a Stitched Verify."""
    preview: int = Field(default=0, ge=0, le=256)
    """Evenly spread frames in the reasoner's first message."""

    scan_frames: int = Field(default=180, ge=1, le=4096)
    slices: int = Field(default=180, ge=1)
    focus_frames: int = Field(default=32, ge=1, le=4096)
    stitch_frames: int = Field(default=128, ge=1, le=4096)
    scan_size: int = Field(default=512, ge=32)
    size: int = Field(default=720, ge=32)
    reply_tokens: int = Field(default=1000, ge=16)
    """For one observation."""
    frames: Sampling = "fast"

    @model_validator(mode="after")
    def _can_look(self) -> Self:
        if not (self.scan or self.focus or self.stitch):
            raise ValueError("scan, focus and stitch are all off, so nothing could be seen")
        if self.verify and not self.stitch:
            raise ValueError("verify needs stitch")
        return self

    def budget(self, small_model: bool) -> Budget:
        largest = max(self.scan_frames, self.focus_frames, self.stitch_frames)
        return Budget(frames=self.preview + min(self.calls - 1, 6) * largest, tokens=2_000_000)
