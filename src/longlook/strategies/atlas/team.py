"""Workers in parallel, a round at a time, under one budget of steps."""

from longlook import events
from longlook.background import together
from longlook.run import OutOfBudget, Run
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.small import RoutineWorker
from longlook.strategies.atlas.worker import Brief, Worker
from longlook.times import format_time

_HOPELESS = 3  # regions abandoned before any worker has succeeded


class Team:
    def __init__(self, run: Run, env: Environment, frontier: Frontier) -> None:
        self.rounds = self.steps = self.successes = 0
        self.failures: list[Exception] = []
        self._run, self._env, self._frontier = run, env, frontier
        self._settings = env.viewer.settings
        self._promised = 0  # steps that running workers may yet take
        self._kind = RoutineWorker if run.model.small else Worker

    @property
    def steps_left(self) -> int:
        return self._settings.total_steps - self.steps - self._promised

    @property
    def hopeless(self) -> bool:
        return not self.successes and len(self._frontier.abandoned) >= _HOPELESS

    async def explore(self, brief: Brief) -> None:
        """One round. Until there is news for the Master, a worker that is done takes the next region."""
        memory, before = self._env.memory, self._env.memory.notes
        steps = min(self._settings.steps_in(brief.mode), self.steps_left)

        async def work_from(region: Region | None) -> None:
            while region:
                await self._send(self._kind(self._run, self._env, brief), region, steps)
                has_news = memory.notes != before or self._run.ledger.exhausted or self.hopeless
                is_a_test = bool(brief.leading)  # of an answer, which gets one region for each worker
                region = None if has_news or is_a_test else self._claim(steps)

        self.rounds += 1
        await together(*[work_from(self._claim(steps)) for _ in range(self._settings.workers)])

    async def read_root(self, brief: Brief) -> None:
        """With no cell to open there is nothing to share out, so the Master collects the evidence itself."""
        master = self._kind(self._run, self._env, brief, role="master")
        try:
            await master.explore(self._env.root, min(self._settings.steps_in("bfs"), self.steps_left))
        finally:
            self._merge(master, self._env.root)

    def _claim(self, steps: int) -> Region | None:
        region = self._frontier.claim() if self.steps_left >= steps else None
        self._promised += steps if region else 0
        return region

    async def _send(self, worker: Worker, region: Region, steps: int) -> None:
        try:
            await worker.explore(region, steps)
            self.successes += 1
        except OutOfBudget:
            pass  # the ledger has recorded it, which ends the search
        except Exception as error:  # whatever it was, the other workers' findings are worth keeping
            self.failures.append(error)
            self._frontier.give_back(region)
            part = f"{format_time(region.start)} to {format_time(region.end)}"
            fate = "stays unsearched" if region in self._frontier.abandoned else "is queued again"
            events.notice(f"A worker failed, so {part} {fate}. {error}")
        self._promised -= steps
        self._merge(worker, region)

    def _merge(self, worker: Worker, region: Region) -> None:
        self.steps += worker.steps_taken
        for note in worker.env.memory.notes:
            self._env.memory.add(note)
        if region in worker.env.memory.dead:
            self._env.memory.dead.append(region)
        self._frontier.add(worker.env.marked)
