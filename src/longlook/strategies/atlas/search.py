"""What the Master and the Workers share while they search for one answer."""

import asyncio
import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from longlook import events, spans
from longlook.models import Part, Request, system, user
from longlook.prompts import Prompts
from longlook.run import Run
from longlook.run.replies import Form
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import joined
from longlook.strategies.atlas.memory import EvidenceSheet
from longlook.strategies.atlas.settings import Mode, Settings

_FEWEST_GRIDS = 6  # the root, a round of workers, the root again and the evidence
_FRAMES_PER_NOTE, _TOKENS_PER_NOTE = 8, 4000  # of the budget, so that most of it is left for searching

prompts = Prompts(__file__)


@dataclass
class Brief:
    """What the Master tells every worker."""

    mode: Mode = "dfs"
    task: str = ""
    leading: str = ""
    """An answer that is being put to the test."""
    only_heard: bool = False
    """That answer rests on subtitles alone."""


class Search:
    def __init__(self, run: Run, env: Environment, settings: Settings) -> None:
        self.run, self.env, self.settings = run, env, settings
        self.root_grid, self.memory = env.grid, env.memory
        self.frontier = Frontier(env.memory)
        self.brief = Brief("bfs" if settings.mode == "bfs" else "dfs")
        self.rounds = self.steps = 0
        affordable = min(run.frames_left // _FRAMES_PER_NOTE, run.ledger.budget.tokens // _TOKENS_PER_NOTE)
        self.most_notes = max(1, min(3 if run.model.small else env.viewer.k**2, affordable))
        """On the evidence sheet."""

    @classmethod
    async def begin(cls, run: Run, settings: Settings) -> Self:
        """Draws the root grid, with as many cells as the model can read and the budget can pay for."""
        affordable = min(settings.grid, max(2, math.isqrt(run.frames_left // _FEWEST_GRIDS)))
        env = await asyncio.to_thread(
            Environment,
            run.video,
            settings.model_copy(update={"grid": affordable}),
            subtitles=None if settings.subtitles == "off" else await run.subtitles(),
            span=(run.start, run.end),
            limits=run.model.limits,
        )
        if (k := env.viewer.k) < settings.grid:
            cause = "what this model can read" if k < affordable else "the limit on frames"
            events.notice(f"Grids are {k}×{k} and not {settings.grid}×{settings.grid}, to fit {cause}.")
        await asyncio.to_thread(env.reset)
        return cls(run, env, settings)

    async def evidence(self) -> EvidenceSheet | None:
        return await asyncio.to_thread(self.memory.sheet, self.most_notes)

    def text(self, prompt: str, **values: object) -> str:
        return prompts(prompt, run=self.run, env=self.env, brief=self.brief, **values)

    def master_request(self, form: type[Form], *parts: Part) -> Request:
        messages = [system(self.text("master")), user(*parts)]
        return Request(messages, max_tokens=1500, schema=form.model_json_schema())

    def figures(self, stopped: str) -> dict[str, Any]:
        """For `answer.details`."""
        return {
            "mode": self.brief.mode,
            "stopped": stopped,
            "grid": self.env.viewer.k,
            "rounds": self.rounds,
            "steps": self.steps,
            "evidence_items": len(self.memory.notes),
            "explored": [[region.start, region.end] for region in self.frontier.given],
            "abandoned": [[region.start, region.end] for region in self.frontier.abandoned],
            "dead_share": spans.length(joined(self.memory.dead)) / self.env.root.length,
            "tokens": {
                role: asdict(spend) | {"effective_tokens": spend.tokens - spend.cached_tokens}
                for role, spend in self.run.usage.by_role.items()
            },
        }
