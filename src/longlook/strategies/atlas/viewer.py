"""Draws grids and sheets at the size that a model really sees. It keeps no state, so workers share one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from PIL.Image import Image

from longlook.index.subtitles import Subtitles
from longlook.models import Limits, Picture
from longlook.strategies.atlas.grid import Cell, Grid, Region, cut, on_screen
from longlook.strategies.atlas.settings import Settings
from longlook.video import Frame, Video, contact_sheet

_LEGIBLE_CELL = 128
_SMALLEST_CELL = 32
_FLOOR = 1.0  # seconds: shorter cells are opened only with `depth=frame`
_FULL_SIZE = 4096


class Viewer:
    def __init__(self, video: Video, subtitles: Subtitles, settings: Settings, limits: Limits | None) -> None:
        self.video, self.subtitles, self.settings = video, subtitles, settings
        self._seen_size = limits.seen_size if limits else lambda width, height: (width, height)
        self.k, self.cell_size = self._largest_legible_grid()

    def grid(self, region: Region, hidden: Callable[[Region], bool]) -> Grid:
        count, depth = self.k**2, self.settings.depth
        within_limit = not isinstance(depth, int) or region.depth < depth
        deeper = depth == "frame" or (within_limit and region.length / count >= _FLOOR)
        cells = [
            replace(cell, subtitle=self.subtitles.snippet(cell.region.start, cell.region.end))
            for cell in cut(self.video, region, count, self.cell_size, self.settings.frames, deeper)
        ]
        return self._drawn(region, cells, _live(cells, hidden))

    def masked(self, grid: Grid, hidden: Callable[[Region], bool]) -> Grid:
        """The same object while the mask is the same, so that its frames are paid for once."""
        live = _live(grid.cells, hidden)
        return grid if live.keys() == grid.live.keys() else self._drawn(grid.region, grid.cells, live)

    def frames(self, times: Sequence[float], size: int = _FULL_SIZE) -> list[Frame]:
        """Those that can be read, each once, and no larger than the model sees."""
        frames = {frame.position: frame for frame in on_screen(self.video, times, size) if frame}
        return [replace(f, image=f.image.resize(self._seen_size(*f.image.size))) for f in frames.values()]

    def sheet(self, frames: Sequence[Frame | None], labels: Sequence[str], cell_size: int) -> Picture:
        image, _ = self._fitted(frames, labels, cell_size)
        return Picture(image, [frame for frame in frames if frame])

    def stamp(self, time: float, spacing: float = math.inf) -> float:
        """A time as the model reads it, with the decimals that it takes to tell frames apart."""
        return round(time, 3 if self.settings.depth == "frame" or spacing < 0.25 else 1)

    def _drawn(self, region: Region, cells: list[Cell], live: dict[int, Cell]) -> Grid:
        spacing = region.length / self.k**2
        frames: list[Frame | None] = [None] * len(cells)
        labels, lines = [""] * len(cells), []
        any_opens = any(cell.expandable for cell in live.values())
        for id, cell in live.items():
            frames[id] = cell.frame
            shows = f"@{self.stamp(cell.frame.position, spacing)}s" if cell.frame else "unreadable"
            labels[id] = f"#{id} {shows}"
            covers = f"{self.stamp(cell.region.start, spacing)}-{self.stamp(cell.region.end, spacing)}s"
            remark = ", cannot be opened" * (any_opens and not cell.expandable)
            lines.append(f"{labels[id]} ({covers}{remark}) {quoted(cell.subtitle)}".strip())
        return Grid(region, cells, live, self.sheet(frames, labels, self.cell_size), "\n".join(lines))

    def _largest_legible_grid(self) -> tuple[int, int]:
        sample = on_screen(self.video, [0], self.settings.cell)
        for k in range(self.settings.grid, 1, -1):
            _, cell_size = self._fitted(sample * k**2, ["#0"] * k**2, self.settings.cell)
            if cell_size >= min(_LEGIBLE_CELL, self.settings.cell):
                break
        return k, cell_size

    def _fitted(
        self, frames: Sequence[Frame | None], labels: Sequence[str], cell_size: int
    ) -> tuple[Image, int]:
        """Drawn again with smaller cells until nobody will shrink it, which would blur the labels."""
        while True:
            image = contact_sheet(frames, labels, cell=cell_size)
            width, _ = self._seen_size(*image.size)
            if width == image.width or cell_size == _SMALLEST_CELL:
                return image, cell_size
            cell_size = max(_SMALLEST_CELL, cell_size * width // image.width - 1)


def quoted(subtitle: str, longest: int = 300) -> str:
    return f'"{subtitle[:longest]}{"…" * (len(subtitle) > longest)}"' if subtitle else ""


def _live(cells: list[Cell], hidden: Callable[[Region], bool]) -> dict[int, Cell]:
    return {id: cell for id, cell in enumerate(cells) if not hidden(cell.region)}
