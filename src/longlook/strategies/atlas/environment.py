"""VideoAtlas: a video as a recursive grid to move through. It calls no model."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from longlook.errors import InputError
from longlook.index.subtitles import Subtitles, load_subtitles
from longlook.models import Limits, Picture
from longlook.spans import Span
from longlook.strategies.atlas.actions import (
    Action,
    AddToScratchpad,
    Backtrack,
    Expand,
    Finding,
    Finished,
    Investigate,
    MarkPromising,
    Zoom,
)
from longlook.strategies.atlas.grid import Grid, Region
from longlook.strategies.atlas.memory import TILE, Memory, Note
from longlook.strategies.atlas.settings import Settings
from longlook.strategies.atlas.viewer import Viewer, quoted
from longlook.video import Video
from longlook.video.file import span as checked_span

_INVESTIGATED = 30.0  # seconds
_HEARD = 2.0  # seconds of subtitles on each side of a frame
_MISQUOTED = 1.0  # how many seconds a finding may lie from the frame that it means
_ROUNDED = 0.051  # how far a label's time may lie from its frame's
_MOST_MARKS = 2
_LONGEST_DESCRIPTION = 400

_MODES: dict[str, tuple[type[Action], ...]] = {
    "dfs": (Zoom, AddToScratchpad, Finished, Investigate, Expand, Backtrack),
    "bfs": (Zoom, AddToScratchpad, Finished, MarkPromising),
    "auto": (Zoom, AddToScratchpad, Finished, Investigate, Expand, MarkPromising, Backtrack),
}
"""Those that come and go are last, so that the start of a prompt stays the same."""


@dataclass(frozen=True)
class Observation:
    text: str
    pictures: Sequence[Picture] = ()


class Environment:
    """Without `settings`, it opens down to single frames. `limits` are those of the model that will look."""

    def __init__(
        self,
        video: Video,
        settings: Settings | None = None,
        *,
        subtitles: Subtitles | None = None,
        span: Span | None = None,
        limits: Limits | None = None,
    ) -> None:
        settings = settings or Settings(depth="frame")
        heard = Subtitles() if settings.subtitles == "off" else subtitles or load_subtitles(video)
        self.viewer = Viewer(video, heard, settings, limits)
        self.root = Region(*span or (0.0, video.duration))
        self.memory = Memory(self.viewer)
        self._mode: str = settings.mode
        self._forget_position()

    def branch(self, mode: str) -> Self:
        """For a worker: the same video and dead zones, with its own position and an empty scratchpad."""
        other = copy.copy(self)
        other.memory, other._mode = Memory(self.viewer, self.memory.dead), mode
        other._forget_position()
        return other

    def reset(self, region: Region | None = None) -> Observation:
        """Start at a region that cannot be backed out of, by default the whole video. Memory is kept."""
        region = region or self.root
        checked_span(region.start, region.end, self.viewer.video.duration)
        self._forget_position()
        self.stack.append(self._drawn(region))
        self.done = False
        return self._show(self.grid)

    @property
    def grid(self) -> Grid:
        return self.stack[-1]

    @property
    def offered(self) -> list[type[Action]]:
        """The actions that are valid now."""
        if self.done:
            return []
        deeper = any(cell.expandable for cell in self.grid.live.values())
        valid: dict[type[Action], bool] = {
            Expand: deeper,
            MarkPromising: deeper,
            Backtrack: len(self.stack) > 1,
        }
        return [action for action in _MODES[self._mode] if valid.get(action, True)]

    def check(self, action: Action) -> None:
        """Raises `InputError`, worded for whoever chose the action, if `step` could not take it."""
        if type(action) not in self.offered:
            names = ", ".join(kind.__name__ for kind in self.offered)
            raise InputError(f"{type(action).__name__} is not valid now. Use {names or 'reset() first'}.")
        match action:
            case Expand():
                self._child(action.cell_id)
            case MarkPromising():
                for id in action.cell_ids[:_MOST_MARKS]:
                    self._child(id)
            case Zoom():
                self._inside(action.timestamp)
            case Investigate():
                self._beside(action)
            case AddToScratchpad():
                for finding in action.items:
                    self._meant_by(finding)

    def step(self, action: Action) -> Observation:
        self.check(action)
        match action:
            case Expand():
                self.stack.append(self._drawn(self._child(action.cell_id)))
                return self._show(self.grid)
            case Backtrack():
                self.stack.pop()
                return self._show(self.grid)
            case MarkPromising():
                ids = action.cell_ids[:_MOST_MARKS]
                self.marked += map(self._child, ids)
                return Observation(f"Queued {' and '.join(f'#{id}' for id in ids)}.")
            case Zoom():
                return self._zoom(action)
            case Investigate():
                seen = self._show(self._drawn(self._beside(action)))
                text = f"{seen.text}\nUse these by time. Cell ids still mean your own grid."
                return Observation(text, seen.pictures)
            case AddToScratchpad():
                return Observation("\n".join(map(self._keep, action.items)))
            case Finished():
                return self._finish()

    def _forget_position(self) -> None:
        self.stack: list[Grid] = []
        """The way from the starting region down to the current grid."""
        self.marked: list[Region] = []
        self.done = True
        self._shown: dict[float, str] = {}  # each frame's position, and the subtitles that came with it

    def _drawn(self, region: Region) -> Grid:
        return self.viewer.grid(region, hidden=self.memory.is_dead)

    def _show(self, grid: Grid) -> Observation:
        self._shown |= {cell.frame.position: cell.subtitle for cell in grid.live.values() if cell.frame}
        return Observation(grid.legend, [grid.picture])

    def _zoom(self, zoom: Zoom) -> Observation:
        middle = self._nearest_shown(zoom.timestamp, _ROUNDED)
        middle = zoom.timestamp if middle is None else middle
        times = [
            min(max(self.root.start, middle + n * zoom.duration / 4), self.root.end) for n in range(-2, 3)
        ]
        frames = self.viewer.frames(times, TILE) if zoom.duration else self.viewer.frames([middle])
        if not frames:
            return Observation("The video is damaged there.")
        labels = [f"@{self.viewer.stamp(frame.position, zoom.duration / 4 or 1)}s" for frame in frames]
        if zoom.duration:
            picture = self.viewer.sheet(frames, labels, TILE)
        else:
            picture = Picture(frames[0].image, frames)
        cues = self.viewer.subtitles.between(times[0] - _HEARD, times[-1] + _HEARD)
        heard = " ".join(cue.text for cue in cues)
        self._shown |= {frame.position: heard or self._shown.get(frame.position, "") for frame in frames}
        return Observation(" ".join([*labels, quoted(heard, 2000)]).strip(), [picture])

    def _keep(self, finding: Finding) -> str:
        time = self._meant_by(finding)
        (frame,) = self.viewer.frames([time], TILE)
        subtitle = self.viewer.subtitles.snippet(time - _HEARD, time + _HEARD)
        if finding.basis == "subtitle":  # in a wide cell, the words can lie far from the frame
            subtitle = self._shown[time] or subtitle
        description = " ".join(finding.description.split())[:_LONGEST_DESCRIPTION]
        basis = finding.basis if subtitle else "picture"
        refusal = self.memory.add(Note(frame, subtitle, finding.confidence, description, basis))
        stamp = self.viewer.stamp(time)
        return f"Did not keep @{stamp}s, as {refusal}." if refusal else f"Kept @{stamp}s."

    def _finish(self) -> Observation:
        region, self.done = self.stack[0].region, True
        found = any(note.time in self._shown or region.holds(note.time) for note in self.memory.notes)
        if found or self.marked or region == self.root:
            return Observation("Finished.")
        self.memory.dead.append(region)
        return Observation("Finished. This region held nothing, and is now a dead zone.")

    def _child(self, id: int) -> Region:
        if id not in self.grid.live:
            raise InputError(f"There is no cell {id} here. Use an id from the legend.")
        if not self.grid.live[id].expandable:
            raise InputError(f"Cell {id} has no more frames to show. Choose another.")
        return self.grid.live[id].region

    def _beside(self, action: Investigate) -> Region:
        time = self._inside(action.timestamp)
        span = (time - _INVESTIGATED, time) if action.direction == "before" else (time, time + _INVESTIGATED)
        region = self.root.part(*span, self.grid.region.depth)
        if region.length <= 0:
            raise InputError(f"Nothing comes {action.direction} {time}s. Look the other way.")
        return region

    def _inside(self, time: float) -> float:
        start, end = self.root.start, self.root.end
        if not start - _ROUNDED <= time <= end + _ROUNDED and self._nearest_shown(time, _ROUNDED) is None:
            raise InputError(f"{time}s is outside the video. Give a time from {start:.1f} to {end:.1f}.")
        return min(max(start, time), end)

    def _meant_by(self, finding: Finding) -> float:
        """Evidence is a frame that was seen, at its true time, and never a time that was made up."""
        time = self._nearest_shown(finding.timestamp, _MISQUOTED)
        if time is None:
            self._inside(finding.timestamp)
            raise InputError(f"You have seen no frame at {finding.timestamp}s. Use a frame's own @time.")
        return time

    def _nearest_shown(self, time: float, reach: float) -> float | None:
        near = (position for position in self._shown if abs(position - time) <= reach)
        return min(near, key=lambda position: abs(position - time), default=None)
