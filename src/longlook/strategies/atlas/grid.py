"""A stretch of video cut into cells, and the frame that stands for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from longlook import spans
from longlook.models import Picture
from longlook.run.run import Sampling
from longlook.video import DamageError, Frame, Video
from longlook.video.cells import SLACK, nearest, split

_THUMBNAIL = 16


@dataclass(frozen=True)
class Region:
    start: float
    end: float
    depth: int = 0
    """Of the grid that shows it. The whole video's is 0."""

    @property
    def length(self) -> float:
        return self.end - self.start

    def holds(self, time: float) -> bool:
        return self.start - SLACK <= time < self.end - SLACK

    def part(self, start: float, end: float, depth: int) -> "Region":
        """What lies in this region of those times. Its length is not positive if nothing does."""
        return Region(max(start, self.start), min(end, self.end), depth)

    def is_mostly_in(self, others: Sequence["Region"]) -> bool:
        return spans.length(spans.clip(joined(others), self.start, self.end)) > self.length / 2


@dataclass(frozen=True)
class Cell:
    region: Region
    frame: Frame | None
    """None where the file is damaged."""
    expandable: bool
    subtitle: str = ""


@dataclass(frozen=True)
class Grid:
    region: Region
    cells: list[Cell]
    """They tile the region. A cell's id is its place here."""
    live: dict[int, Cell]
    """Those that are not blacked out, by id."""
    picture: Picture
    legend: str


def joined(regions: Sequence[Region]) -> list[spans.Span]:
    return spans.merge((region.start, region.end) for region in regions)


def cut(video: Video, region: Region, count: int, size: int, how: Sampling, deeper: bool) -> list[Cell]:
    """`count` equal cells, or fewer where neighbours have only one frame between them."""
    parts = [Region(*part, region.depth + 1) for part in split(region.start, region.end, count)]
    frames = _frames(video, parts, size, how)
    shown = {frame.position for frame in frames if frame}
    plenty = len(shown) == count and all(parts[0].length * file.fps >= 3 for file in video.files)
    expandable = _have_more(video, parts, shown) if deeper and not plenty else [deeper] * count

    cells: list[Cell] = []
    for cell in map(Cell, parts, frames, expandable):
        if cells and _are_one(cells[-1], cell):
            cells[-1] = replace(cells[-1], region=replace(cells[-1].region, end=cell.region.end))
        else:
            cells.append(cell)
    return cells


def on_screen(video: Video, times: Sequence[float], size: int) -> list[Frame | None]:
    """As `Video.frames_at`, with None for each frame that is damaged."""
    try:
        return list(video.frames_at(times, size))
    except DamageError:
        return [None] if len(times) == 1 else [on_screen(video, [time], size)[0] for time in times]


def _frames(video: Video, parts: list[Region], size: int, how: Sampling) -> list[Frame | None]:
    sampled = video.sample(len(parts), parts[0].start, parts[-1].end, size) if how == "fast" else []
    positions = [frame.position for frame in sampled]
    middles = [part.start + part.length / 2 for part in parts]
    closest = [sampled[nearest(positions, middle)] if sampled else None for middle in middles]
    own = [
        frame if frame and part.holds(frame.position) else None
        for part, frame in zip(parts, closest, strict=True)
    ]
    others = iter(
        on_screen(video, [middle for middle, frame in zip(middles, own, strict=True) if not frame], size)
    )
    return [frame or next(others) for frame in own]


def _have_more(video: Video, parts: list[Region], shown: set[float]) -> list[bool]:
    """Whether each part has more to show. Frame rates vary, so only its last two frames can tell."""

    def frames_before(times: list[float]) -> list[float]:
        frames = on_screen(video, [max(0.0, time - 2 * SLACK) for time in times], _THUMBNAIL)
        return [frame.position if frame else -1.0 for frame in frames]

    lasts = frames_before([part.end for part in parts])
    earlier = frames_before([max(part.start, last) for part, last in zip(parts, lasts, strict=True)])
    return [
        part.holds(last) and (last not in shown or (before < last and part.holds(before)))
        for part, last, before in zip(parts, lasts, earlier, strict=True)
    ]


def _are_one(first: Cell, second: Cell) -> bool:
    if first.expandable or second.expandable or not (first.frame and second.frame):
        return False
    return first.frame.position == second.frame.position
