"""The rules of an episode. The defaults are those that the released checkpoint was trained with."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from longlook.run import Budget
from longlook.run.run import Sampling
from longlook.strategies import StrategySettings
from longlook.strategies.zoomer.wording import Wording


class Settings(StrategySettings):
    glance: int = Field(default=64, ge=1, le=4096)
    """The most frames in the first look."""
    glance_fps: float = Field(default=0.5, gt=0, le=1000)
    """A short video gets only as many as this rate gives."""
    index: bool = False
    """The picture index chooses the glance's frames."""
    subtitles: bool = False
    """A clip comes with what is said in it."""
    zooms: int = Field(default=4, ge=0, le=100)
    zoom_frames: int = Field(default=16, ge=1, le=1024)
    zoom_fps: float | None = Field(default=None, gt=0)
    """Replaces the rate that the model asks for."""
    min_pixels: int = Field(default=25_088, ge=1)
    max_pixels: int = Field(default=100_352, ge=1024, le=4096**2)
    patch: int = Field(default=28, ge=1, le=128)
    """Each side of a frame is a multiple of this."""
    reply_tokens: int = Field(default=4096, ge=1)
    temperature: float = Field(default=0, ge=0, le=2)
    prompts: Path | None = None
    """A file whose blocks replace those of `wording.jinja`."""
    frames: Sampling = "fast"

    @field_validator("prompts")
    @classmethod
    def _usable(cls, path: Path | None) -> Path | None:
        Wording(cls(), "", path)  # so that a fault in the file is reported before any model loads
        return path

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if "min_pixels" in self.model_fields_set and self.min_pixels > self.max_pixels:
            raise ValueError("min_pixels is above max_pixels")
        return self

    @property
    def most_frames(self) -> int:
        return self.glance + self.zooms * self.zoom_frames

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=self.most_frames, tokens=2_000_000)

    def searches(self, seconds: float) -> bool:
        return self.index

    def within(self, frames: int) -> Self:
        """With fewer frames to spend, the glance keeps its share of them."""
        return self.model_copy(update={"glance": max(1, self.glance * frames // self.most_frames)})
