"""What the reasoner can call. Docstrings and descriptions here are read by the model."""

import math
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from longlook import spans
from longlook.spans import Span
from longlook.strategies.lenswalk.looks import Look, ToolName, flatten, share_out, written
from longlook.strategies.lenswalk.settings import Settings

_Query = Annotated[
    str, Field(min_length=1, description="What the observer should report. It knows nothing else.")
]
_FASTEST = 1000.0


class _Arguments(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class Interval(_Arguments):
    start_sec: float
    end_sec: float

    def clipped(self, to: Span) -> Span:
        if inside := spans.clip([(self.start_sec, self.end_sec)], *to):
            return inside[0]
        raise ValueError(f"The interval must start before it ends, and lie in {written(to)}.")


class Segment(Interval):
    fps: float | None = Field(default=None, description="Frames a second in this segment. Default 1.")


class _Action(_Arguments):
    thought: str | None = Field(default=None, description="Why you make this call, in this way.")


class _Looking(_Action):
    query: _Query
    max_total_frames: int | None = Field(default=None, description="Lowers the tool's cap on frames.")

    def _cap(self, *limits: int) -> int:
        return min(limit for limit in (*limits, self.max_total_frames or 0) if limit > 0)


class Scan(_Looking):
    """Search a long range. It is cut into slices, and each is sampled sparsely and reported on its own."""

    model_config = ConfigDict(title="scan_observer")
    global_interval: Interval
    num_slices: int | None = Field(
        default=None, ge=1, description="Give this or slice_duration_sec, not both."
    )
    slice_duration_sec: float | None = Field(default=None, gt=0)
    fps: float | None = Field(default=None, description="Frames a second. Default 0.25.")

    def plan(self, within: Span, settings: Settings, frames_left: int) -> Look:
        if (self.num_slices is None) == (self.slice_duration_sec is None):
            raise ValueError("Give exactly one of num_slices and slice_duration_sec.")
        start, end = self.global_interval.clipped(within)
        cap = self._cap(settings.scan_frames, frames_left)
        most = min(cap, settings.slices)
        width = max(self.slice_duration_sec or 0, (end - start) / min(self.num_slices or most, most))
        count = max(1, math.ceil((end - start) / width - 1e-6))
        slices = list(pairwise([*(start + n * width for n in range(count)), end]))
        pieces = share_out([(span, _rate(self.fps, 0.25)) for span in slices], cap)
        return Look("scan", self.query, pieces, [(start, end)], _bin_seconds(slices))


class Focus(_Looking):
    """Look closely at one short range, for details, text, counts or the exact order of events."""

    model_config = ConfigDict(title="segment_observer")
    interval: Interval
    fps: float | None = Field(default=None, description="Frames a second. Default 1.")

    def plan(self, within: Span, settings: Settings, frames_left: int) -> Look:
        span = self.interval.clipped(within)
        pieces = share_out([(span, _rate(self.fps, 1))], self._cap(settings.focus_frames, frames_left))
        return Look("focus", self.query, pieces, [span], _bin_seconds([span]))


class Stitch(_Looking):
    """Show several separate segments to one observer, to compare them or to check how they relate."""

    model_config = ConfigDict(title="stitched_observer")
    segments: list[Segment] = Field(min_length=1)
    global_interval: Interval | None = Field(default=None, description="If given, its gaps are sampled too.")
    fps: float | None = Field(default=None, description="Frames a second in those gaps. Default 0.5.")

    def plan(self, within: Span, settings: Settings, frames_left: int) -> Look:
        whole = self.global_interval.clipped(within) if self.global_interval else within
        segments = [
            (span, _rate(segment.fps, 1))
            for segment in self.segments
            for span in spans.clip([(segment.start_sec, segment.end_sec)], *whole)
        ]
        if not segments:
            raise ValueError(f"A segment must start before it ends, and lie in {written(whole)}.")
        targets = spans.merge(span for span, _ in segments)
        gaps = spans.gaps(targets, *whole) if self.global_interval else []
        rates = flatten([*segments, *((gap, _rate(self.fps, 0.5)) for gap in gaps)])
        pieces = share_out(rates, self._cap(settings.stitch_frames, frames_left))
        bins = _bin_seconds([whole] if self.global_interval else [span for span, _ in segments])
        return Look("stitch", self.query, pieces, targets, bins)


class Finish(_Action):
    """Give the final answer."""

    model_config = ConfigDict(title="finish")
    answer: str = Field(min_length=1)
    looks: list[int] | None = Field(
        default=None, description="The numbers of the looks that prove it, best first."
    )


Looking = Scan | Focus | Stitch
TOOLS: dict[ToolName, type[Looking]] = {"scan": Scan, "focus": Focus, "stitch": Stitch}


def _rate(fps: float | None, default: float) -> float:
    return min(fps, _FASTEST) if fps and fps > 0 else default


def _bin_seconds(stretches: list[Span]) -> float:
    return max(10, min(end - start for start, end in stretches) / 5)
