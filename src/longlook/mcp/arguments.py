"""Arguments that several tools share. Each has one plain type, which is all that some hosts understand."""

from typing import Annotated

from pydantic import Field

from longlook.spans import Span
from longlook.video import Video
from longlook.video.file import span

Name = Annotated[str, Field(description="A name from list_videos, or a path.")]
Time = Annotated[str, Field(coerce_numbers_to_str=True, description="Such as 75, 1:15 or 1:01:15.5.")]
End = Annotated[str, Field(coerce_numbers_to_str=True, description="A time. Left out, the video's end.")]
Count = Annotated[int, Field(ge=1, le=64, description="How many frames. With fewer, each is larger.")]
Offset = Annotated[int, Field(ge=0, description="How many to skip: the last result's next_offset.")]
Edges = Annotated[
    tuple[float, ...],
    Field(
        min_length=4,
        max_length=4,
        description="[left, top, right, bottom] as fractions of one frame, from 0 to 1. "
        "[0, 0.5, 1, 1] is the lower half.",
    ),
]
WHOLE = (0.0, 0.0, 1.0, 1.0)


def stretch(video: Video, start: str, end: str) -> Span:
    first, last = span(start, end or None, video.duration)
    return first, last
