"""The ways of looking that a planning model, a coding agent and a person share. None calls a model."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from longlook.boxes import checked_box
from longlook.errors import InputError
from longlook.index.subtitles import Cue
from longlook.models.messages import Picture
from longlook.spans import Span
from longlook.video import Frame, Video, contact_sheet
from longlook.video.pool import foreground

_MAGNIFY = 4  # times; a model reads a small crop better enlarged, but not without end
_GAP = 3  # pixels between cells, and one for rounding
_STRIP = 20  # pixels above a cell for its label, or 9% of a large cell
_LABEL, _PASSAGE = 16, 600  # characters of a line's id and time, and of a run of lines that makes sense alone


def sheet(
    video: Video, span: Span, count: int, side: int, label: Callable[[Frame], str] | None = None
) -> Picture:
    """Up to `count` frames across a stretch, each under its time, within `side` pixels each way."""
    with foreground():
        _, cell = _grid(count, video.files[0].width / video.files[0].height, side)
        frames = some(video.sample(count, *span, size=cell))
    return side_by_side(frames, side, label and [label(frame) for frame in frames])


def some(frames: list[Frame]) -> list[Frame]:
    """A sample of a damaged stretch can be empty."""
    if not frames:
        raise InputError("No frame can be read in that part of the video. Try another range.")
    return frames


def side_by_side(frames: Sequence[Frame], side: int, labels: Sequence[str] | None = None) -> Picture:
    """Frames or crops on one picture, each under its label, which is its time unless given."""
    columns, cell = _grid(len(frames), frames[0].image.width / frames[0].image.height, side)
    cell = max(32, min(cell, max(max(frame.image.size) for frame in frames)))
    image = contact_sheet(frames, labels, columns, cell)
    image.thumbnail((side, side))  # only if the cells had to stay at their smallest
    return Picture(image, frames)


def crop(frame: Frame, box: Sequence[float], side: int) -> Frame:
    """Part of a frame at full resolution, scaled to `side` at most. `box` is in fractions of the picture."""
    left, top, right, bottom = checked_box(box)
    width, height = frame.image.size
    part = frame.image.crop(
        (int(left * width), int(top * height), math.ceil(right * width), math.ceil(bottom * height))
    )
    scale = min(_MAGNIFY, side / max(part.size))
    return replace(frame, image=part.resize([max(1, round(length * scale)) for length in part.size]))


def passages(cues: Sequence[Cue], characters: int) -> list[Cue]:
    """All the cues if they fit in about that many characters, else evenly spaced runs of them."""
    sizes = [len(cue.text) + _LABEL for cue in cues]
    if sum(sizes) <= characters:
        return list(cues)
    runs = max(1, characters // _PASSAGE)
    kept: list[Cue] = []
    for first, last in pairwise(len(cues) * run // runs for run in range(runs + 1)):
        fitting = bisect(list(accumulate(sizes[first:last])), characters / runs)
        kept += cues[first : first + fitting]
    return kept


def _grid(count: int, aspect: float, side: int) -> tuple[int, int]:
    """The number of columns that gives the largest cells, and their longest side."""

    def cell(columns: int) -> float:
        row = side / math.ceil(count / columns)
        width = min(side / columns - _GAP, (row - _GAP - max(_STRIP, 0.09 * row * max(1, aspect))) * aspect)
        return width / min(1, aspect)

    columns = max(range(1, max(1, count) + 1), key=cell)
    return columns, max(32, int(cell(columns)))
