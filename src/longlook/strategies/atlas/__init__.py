"""Video-RLM (arXiv 2603.17948): a Master and parallel Workers search a VideoAtlas for evidence."""

import asyncio
import math
from dataclasses import asdict, replace
from typing import Any

from longlook import events, spans
from longlook.run import InvalidReply, OutOfBudget, Run, Verdict
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import joined
from longlook.strategies.atlas.guard import Guard
from longlook.strategies.atlas.master import Master
from longlook.strategies.atlas.settings import Settings
from longlook.strategies.atlas.team import Team

__all__ = ["Environment", "Settings", "atlas"]

_FEWEST_GRIDS = 6  # the root, a round of workers, the root again and the evidence


async def atlas(run: Run, settings: Settings) -> Verdict:
    env = await _environment(run, settings)
    frontier = Frontier(env.memory)
    master, team = Master(run, env, frontier), Team(run, env, frontier)
    await master.hold_back()
    try:
        await master.plan()
        stopped = await _search(run, env, frontier, master, team)
    except OutOfBudget:
        stopped = "budget"
    except InvalidReply as reason:
        if not env.memory.notes:
            raise
        stopped = "invalid_reply"
        events.notice(f"The search ended early, as the Master's replies were unusable. {reason}")
    if team.failures and not (team.successes or env.memory.notes):
        raise team.failures[-1]
    verdict = await master.decide()
    figures = {"mode": master.brief.mode, "stopped": stopped} | _figures(run, env, frontier, team)
    return replace(verdict, details=verdict.details | figures)


async def _search(run: Run, env: Environment, frontier: Frontier, master: Master, team: Team) -> str:
    """Returns why it stopped."""
    if not any(cell.expandable for cell in env.grid.cells):
        await team.read_root(replace(master.brief, mode="bfs"))
        return "root_only"

    guard, every = Guard(env, frontier, master.brief), env.viewer.settings.review_every
    analysed = env.memory.notes
    while team.steps_left and not team.hopeless:
        if not frontier.waiting:
            frontier.add(await master.probe())
        if not frontier.waiting:
            return "all_explored"
        await team.explore(master.brief)
        if run.ledger.exhausted:
            return "budget"
        if env.memory.notes != analysed and every and (guard.convinced or team.rounds % every == 0):
            analysis = await master.analyse()
            env.memory.erase(analysis.noise)
            frontier.add(analysis.places, first=True)
            guard.weigh(analysis)
            analysed = env.memory.notes
        if guard.may_stop():
            return "sufficient"
    return "failures" if team.hopeless else "steps"


async def _environment(run: Run, settings: Settings) -> Environment:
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
    return env


def _figures(run: Run, env: Environment, frontier: Frontier, team: Team) -> dict[str, Any]:
    return {
        "grid": env.viewer.k,
        "rounds": team.rounds,
        "steps": team.steps,
        "evidence_items": len(env.memory.notes),
        "explored": [[region.start, region.end] for region in frontier.given],
        "abandoned": [[region.start, region.end] for region in frontier.abandoned],
        "dead_share": spans.length(joined(env.memory.dead)) / env.root.length,
        "tokens": {
            role: asdict(spend) | {"effective_tokens": spend.tokens - spend.cached_tokens}
            for role, spend in run.usage.by_role.items()
        },
    }
