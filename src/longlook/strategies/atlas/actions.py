"""The seven actions. A model reads their docstrings and descriptions as its tools."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from longlook.times import parse_time

Seconds = Annotated[
    float,
    BeforeValidator(lambda time: parse_time(time.lstrip("@")) if isinstance(time, str) else time),
    Field(allow_inf_nan=False),
]
Basis = Literal["picture", "subtitle"]


class Expand(BaseModel):
    """Open one cell as a new grid that is finer in time."""

    model_config = ConfigDict(title="EXPAND")
    cell_id: int
    reason: str = Field(default="", description="What you hope to find. It is your only memory of this grid.")


class Backtrack(BaseModel):
    """Go back to the grid that this one was opened from."""

    model_config = ConfigDict(title="BACKTRACK")
    reason: str = Field(default="", description="What this grid showed. It is your only memory of it.")


class MarkPromising(BaseModel):
    """Queue one or two cells for another worker to open later."""

    model_config = ConfigDict(title="MARK_PROMISING")
    cell_ids: list[int] = Field(min_length=1)


class Zoom(BaseModel):
    """See one frame at full size, to read text or make out detail."""

    model_config = ConfigDict(title="ZOOM")
    timestamp: Seconds
    duration: Seconds = Field(
        default=0, ge=0, description="Above 0, five frames spread over this many seconds."
    )


class Investigate(BaseModel):
    """See a grid of the 30 seconds before or after a moment, for its cause or its outcome."""

    model_config = ConfigDict(title="INVESTIGATE")
    timestamp: Seconds
    direction: Literal["before", "after"]


class Finding(BaseModel):
    timestamp: Seconds = Field(description="From the label of a frame that you have seen.")
    description: str = Field(
        default="", description="What is visible, and why it matters. One or two sentences."
    )
    confidence: float = Field(default=0.75, ge=0, le=1)
    basis: Basis = Field(
        default="picture", description="subtitle, if only the words matter and the frame shows nothing of it."
    )


class AddToScratchpad(BaseModel):
    """Keep frames as evidence for the Master."""

    model_config = ConfigDict(title="ADD_TO_SCRATCHPAD")
    items: list[Finding] = Field(min_length=1)


class Finished(BaseModel):
    """End your search of this region."""

    model_config = ConfigDict(title="FINISHED")


Action = Expand | Backtrack | MarkPromising | Zoom | Investigate | AddToScratchpad | Finished
