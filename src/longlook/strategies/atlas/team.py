"""Workers in parallel, a round at a time, under one budget of steps."""

from dataclasses import replace

from longlook import events
from longlook.background import together
from longlook.run import OutOfBudget
from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.search import Search
from longlook.strategies.atlas.small import RoutineWorker
from longlook.strategies.atlas.worker import Worker
from longlook.times import format_time

_HOPELESS = 3  # regions abandoned before any worker has succeeded


class Team:
    def __init__(self, search: Search) -> None:
        self.successes = 0
        self.failures: list[Exception] = []
        self._search = search
        self._promised = 0  # steps that running workers may yet take
        self._kind = RoutineWorker if search.run.model.small else Worker

    @property
    def steps_left(self) -> int:
        return self._search.settings.total_steps - self._search.steps - self._promised

    @property
    def hopeless(self) -> bool:
        return not self.successes and len(self._search.frontier.abandoned) >= _HOPELESS

    async def explore(self) -> None:
        """One round. Until there is news for the Master, a worker that is done takes the next region."""
        search, before = self._search, self._search.memory.notes
        steps = min(search.settings.steps_in(search.brief.mode), self.steps_left)

        async def work_from(region: Region | None) -> None:
            while region:
                await self._send(region, steps)
                has_news = search.memory.notes != before or search.run.ledger.exhausted or self.hopeless
                is_a_test = bool(search.brief.leading)  # of an answer, which gets one region for each worker
                region = None if has_news or is_a_test else self._claim(steps)

        search.rounds += 1
        await together(*[work_from(self._claim(steps)) for _ in range(search.settings.workers)])

    async def read_root(self) -> None:
        """With no cell to open there is nothing to share out, so the Master collects the evidence itself."""
        search = self._search
        master = self._kind(search.run, search.env, replace(search.brief, mode="bfs"), role="master")
        try:
            await master.explore(search.env.root, min(search.settings.steps_in("bfs"), self.steps_left))
        finally:
            self._merge(master, search.env.root)

    def _claim(self, steps: int) -> Region | None:
        region = self._search.frontier.claim() if self.steps_left >= steps else None
        self._promised += steps if region else 0
        return region

    async def _send(self, region: Region, steps: int) -> None:
        search = self._search
        worker = self._kind(search.run, search.env, search.brief)
        events.emit("step", text="Sending a worker", start=region.start, end=region.end)
        try:
            await worker.explore(region, steps)
            self.successes += 1
        except OutOfBudget:
            pass  # the ledger has recorded it, which ends the search
        except Exception as error:  # whatever it was, the other workers' findings are worth keeping
            self.failures.append(error)
            search.frontier.give_back(region)
            part = f"{format_time(region.start)} to {format_time(region.end)}"
            fate = "stays unsearched" if region in search.frontier.abandoned else "is queued again"
            events.notice(f"A worker failed, so {part} {fate}. {error}")
        self._promised -= steps
        self._merge(worker, region)

    def _merge(self, worker: Worker, region: Region) -> None:
        search = self._search
        search.steps += worker.steps_taken
        for note in worker.env.memory.notes:
            search.memory.add(note)
        if region in worker.env.memory.dead:
            search.memory.dead.append(region)
        search.frontier.add(worker.env.marked)
