"""The model that sees the whole video: it plans, chooses where workers go, and weighs their evidence."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from longlook import spans
from longlook.models import Part
from longlook.run.replies import Form, read_form
from longlook.strategies.atlas.forms import Plan, Probe, Range, Review
from longlook.strategies.atlas.grid import Grid, Region, joined
from longlook.strategies.atlas.memory import EvidenceSheet, Note, labelled
from longlook.strategies.atlas.search import Search
from longlook.strategies.atlas.small import rank_cells

T = TypeVar("T")

_SHORTEST_TASK = 15  # characters
_LONGEST_RANGE, _SHORTEST_GAP = 60, 5  # seconds


@dataclass(frozen=True)
class Analysis:
    answer: str
    rests_on: list[Note]
    confidence: float
    sufficient: bool
    places: list[Region]
    noise: list[Note]


class Master:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._grid = search.root_grid
        """The root grid as it was last drawn, with the cells that are no longer open blacked out."""

    async def plan(self) -> None:
        """Turn the question into something to look for, and choose between DFS and BFS."""
        search = self._search
        if search.run.model.small:
            return
        plan = await self._ask(Plan, [search.text("plan")], lambda plan: plan)
        if len(task := plan.task.strip()) >= _SHORTEST_TASK:
            search.brief.task = task
        if search.settings.mode == "auto" and plan.mode.strip().lower() == "bfs":
            search.brief.mode = "bfs"

    async def probe(self) -> list[Region]:
        """The open cells of the root grid that are worth a worker, best first."""
        search, grid = self._search, await self._open_cells()
        if not grid.live:
            return []
        most = len(grid.cells) if search.brief.mode == "bfs" else search.settings.workers
        if search.run.model.small:
            return [self._place(id) for id in (await rank_cells(search.run, grid, "master"))[:most]]
        parts = [*self._overview(grid, await search.evidence()), search.text("probe")]
        return await self._ask(Probe, parts, lambda probe: [self._place(top.id) for top in probe.top[:most]])

    async def analyse(self) -> Analysis:
        """Whether the evidence is enough, where to look next, and what to erase."""
        search = self._search
        sheet = await search.evidence()
        notes = sheet.notes if sheet else {}

        def read(review: Review) -> Analysis:
            return Analysis(
                answer=review.answer or "",
                rests_on=labelled(review.evidence or list(notes), notes),
                confidence=review.confidence,
                sufficient=review.action == "FINAL_DECISION",
                places=[self._place(place) for place in review.explore[: search.settings.workers]],
                noise=labelled([label for label in review.erase if label not in review.evidence], notes),
            )

        parts = [*self._overview(await self._open_cells(), sheet), search.text("review")]
        return await self._ask(Review, parts, read)

    async def _ask(self, form: type[Form], parts: list[Part], read: Callable[[Form], T]) -> T:
        request = self._search.master_request(form, *parts)
        return await self._search.run.read(request, lambda reply: read(read_form(form, reply)), role="master")

    async def _open_cells(self) -> Grid:
        mask, is_open = self._search.env.viewer.masked, self._search.frontier.is_open
        self._grid = await asyncio.to_thread(mask, self._grid, lambda region: not is_open(region))
        return self._grid

    def _overview(self, grid: Grid, sheet: EvidenceSheet | None) -> list[Part]:
        """How probes and analyses both begin. The root grid leads, as every question shares it."""
        search, whole = self._search, grid.region
        parts: list[Part] = [grid.picture, f"\n{grid.legend}\n\n{search.text('task')}\n\n"]
        if sheet:
            parts += ["The evidence sheet:\n", sheet.picture, f"\n{sheet.legend}\n\n"]
        explored = joined(search.frontier.given)
        gaps = [(a, b) for a, b in spans.gaps(explored, whole.start, whole.end) if b - a > _SHORTEST_GAP]
        share = spans.length(explored) / whole.length
        return [*parts, search.text("progress", explored=explored, gaps=gaps, share=share) + "\n\n"]

    def _place(self, place: int | Range) -> Region:
        if isinstance(place, int):
            if place not in self._grid.live:
                raise ValueError(f"Cell {place} is not open. Use an id from the legend.")
            return self._grid.live[place].region
        whole = self._grid.region
        region = whole.part(place.start, place.end, depth=1)
        if not 0 < region.length <= _LONGEST_RANGE:
            raise ValueError(
                f"{place.start}-{place.end}s cannot be explored. A range lies between {whole.start:.1f} and "
                f"{whole.end:.1f}, and lasts up to {_LONGEST_RANGE} seconds."
            )
        return region
