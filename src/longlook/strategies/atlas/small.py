"""A small model cannot choose actions. It is asked one-word questions, and a routine acts on the answers."""

import asyncio
import re
from collections.abc import Sequence

from longlook.models import Part, Reply, Request, user
from longlook.run import Run
from longlook.strategies.atlas.actions import AddToScratchpad, Expand, Finding, Finished, Zoom
from longlook.strategies.atlas.grid import Grid, Region
from longlook.strategies.atlas.search import prompts
from longlook.strategies.atlas.worker import Worker


class RoutineWorker(Worker):
    """Follows the likeliest cell down, then checks its frame at full size."""

    async def explore(self, region: Region, steps: int) -> None:
        env, run = self.env, self._run
        await asyncio.to_thread(env.reset, region)
        while True:
            self.steps_taken += 1
            ranked = await rank_cells(run, env.grid, self._role)
            cell = env.grid.live[ranked[0]] if ranked else None
            if not (cell and cell.expandable and Expand in env.offered and self.steps_taken < steps - 1):
                break
            await asyncio.to_thread(env.step, Expand(cell_id=ranked[0]))
        if cell and cell.frame and self.steps_taken < steps:
            self.steps_taken += 1
            seen = await asyncio.to_thread(env.step, Zoom(timestamp=cell.frame.position))
            check: list[Part] = [*seen.pictures, prompts("small-check", run=run)]
            odds = await _odds(run, check, ["Yes", "No"], self._role)
            finding = Finding(timestamp=cell.frame.position, confidence=odds.get("Yes", 0))
            await asyncio.to_thread(env.step, AddToScratchpad(items=[finding]))
        env.step(Finished())


async def rank_cells(run: Run, grid: Grid, role: str) -> list[int]:
    """The likeliest first. A model that gives no probabilities names only one."""
    ids = [id for id, cell in grid.live.items() if cell.frame]
    if len(ids) < 2:
        return ids
    text = prompts("small-pick", run=run, grid=grid, ids=ids)
    odds = await _odds(run, [grid.picture, text], list(map(str, ids)), role)
    return [int(id) for id in sorted(odds, key=lambda id: -odds[id])]


async def _odds(run: Run, parts: Sequence[Part], choices: list[str], role: str) -> dict[str, float]:
    def read(reply: Reply) -> dict[str, float]:
        said = [word for word in re.findall(r"\w+", reply.message.text.title()) if word in choices]
        if not said:
            raise ValueError(f"Reply with one of these alone: {', '.join(choices)}.")
        return reply.scores or {said[0]: 1.0}

    return await run.read(Request([user(*parts)], max_tokens=16, choices=choices), read, role=role)
