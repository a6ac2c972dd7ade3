"""Video-RLM (arXiv 2603.17948): a Master and parallel Workers search a VideoAtlas for evidence.

`environment` is the VideoAtlas, which calls no model. `master`, `worker` and `decision` are the agent.
"""

from longlook import events
from longlook.run import InvalidReply, OutOfBudget, Run, Verdict
from longlook.strategies.atlas import decision
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.guard import Guard
from longlook.strategies.atlas.master import Master
from longlook.strategies.atlas.search import Search
from longlook.strategies.atlas.settings import Settings
from longlook.strategies.atlas.team import Team

__all__ = ["Environment", "Settings", "atlas"]


async def atlas(run: Run, settings: Settings) -> Verdict:
    search = await Search.begin(run, settings)
    team = Team(search)
    await decision.hold_back(search)
    try:
        stopped = await _gather_evidence(search, Master(search), team)
    except OutOfBudget:
        stopped = "budget"
    except InvalidReply as reason:
        if not search.memory.notes:
            raise
        stopped = "invalid_reply"
        events.notice(f"The search ended early, as the Master's replies were unusable. {reason}")
    if team.failures and not (team.successes or search.memory.notes):
        raise team.failures[-1]
    verdict = await decision.decide(search)
    return verdict.with_details(**search.figures(stopped))


async def _gather_evidence(search: Search, master: Master, team: Team) -> str:
    """The paper's loop: plan, then probe, explore and analyse until there is a reason to stop."""
    memory, frontier, guard = search.memory, search.frontier, Guard(search)
    await master.plan()
    if not any(cell.expandable for cell in search.root_grid.cells):
        await team.read_root()
        return "root_only"

    analysed = memory.notes
    while team.steps_left and not team.hopeless:
        if not frontier.waiting:
            frontier.add(await master.probe())
        if not frontier.waiting:
            return "all_explored"
        await team.explore()
        if search.run.ledger.exhausted:
            return "budget"
        if memory.notes != analysed and guard.analysis_is_due():
            analysis = await master.analyse()
            memory.erase(analysis.noise)
            frontier.add(analysis.places, first=True)
            guard.weigh(analysis)
            analysed = memory.notes
        if guard.may_stop():
            return "sufficient"
    return "failures" if team.hopeless else "steps"
