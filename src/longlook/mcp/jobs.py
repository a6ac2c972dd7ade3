"""Every call is a job. One that would outlast a host's time-out goes on, and `wait` collects it."""

import asyncio
import itertools
import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from mcp.server.mcpserver import Context
from mcp_types import CallToolResult

from longlook import events
from longlook.errors import LonglookError
from longlook.jobs import run_job
from longlook.mcp.results import Result, fitting, shortened
from longlook.shelf import Shelf

MAX_JOBS = 64
_BEAT = 2.0  # seconds between reports of progress
_NOTICE_BYTES = 3000


@dataclass(frozen=True)
class Setup:
    """What the user decides when starting the server, and no tool call can change."""

    shelf: Shelf
    clips: Path
    model: str | None = None
    base_url: str | None = None
    max_cost: float | None = None
    patience: float = 40.0
    """Seconds that a call waits for its job. Hosts commonly give up after 60."""


class Job:
    def __init__(self, number: int, setup: Setup, work: "Work") -> None:
        self.number, self.setup = number, setup
        self.so_far = Result({})
        """What a call gets while the work goes on, or once it is stopped."""
        self.hurry: threading.Event | None = None
        """Work that can wind up with a result offers this, and the first stop sets it."""
        self.waiters = 0
        self._doing = "Working"
        self._notices: dict[str, None] = {}
        self._shown: bytes | None = None
        self.task = asyncio.create_task(self._run(work))

    def stop(self) -> None:
        if self.hurry and not self.hurry.is_set():
            self.hurry.set()
        else:
            self.task.cancel()

    async def wait(self, context: Context) -> CallToolResult:
        began = time.monotonic()
        while not self.task.done() and (left := self.setup.patience - (time.monotonic() - began)) > 0:
            await asyncio.wait([self.task], timeout=min(_BEAT, left))
            if not self.task.done():  # in seconds, since the protocol wants a number that only grows
                await context.report_progress(time.monotonic() - began, message=self._doing)
        return self._result().adding(notices=fitting(list(self._notices), _NOTICE_BYTES)).sent()

    def _result(self) -> Result:
        if self.task.cancelled():
            return self.so_far.adding(job_status="stopped")
        if self.task.done():
            return self.task.result()
        # The same picture again would cost the host's model thousands of tokens at every wait.
        new, self._shown = self.so_far.jpeg != self._shown, self.so_far.jpeg
        return Result(self.so_far.data, self._shown if new else None).adding(
            job_status="running",
            job=self.number,
            progress=self._doing,
            next="This goes on in the background, and other tools work meanwhile. "
            f"Call wait(job={self.number}) for the rest, or with stop=true once you have enough.",
        )

    async def _run(self, work: "Work") -> Result:
        try:
            return await run_job(lambda: work(self), self._hear)
        except LonglookError as error:
            return _failure(str(error))

    def _hear(self, event: events.Event) -> None:
        data = event.data
        match event.kind:
            case "notice":
                self._notices[shortened(data["text"], 400)] = None
            case "progress":
                self._doing = f"{data['task']}: {data['done'] / (data['total'] or 1):.0%}"
            case "request":
                self._doing = f"Asking {data['model']} (call {data['call']})"


Work = Callable[[Job], Awaitable[Result]]


class Jobs:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._numbers = itertools.count(1)
        self._owed: dict[str, Job] = {}  # by their call, until their result has been sent

    async def call(self, call: str, work: Work, context: Context) -> CallToolResult:
        """A call that is repeated joins the first one's job, so nothing is done or paid for twice."""
        if call not in self._owed:
            if len(self._owed) >= MAX_JOBS and not self._forget_one():
                return _failure(f"{MAX_JOBS} jobs are running. Wait for some, or stop them.").sent()
            self._owed[call] = Job(next(self._numbers), self._setup, work)
        return await self._wait(call, context)

    async def wait(self, number: int, stop: bool, context: Context) -> CallToolResult:
        call = next((call for call, job in self._owed.items() if job.number == number), None)
        if call is None:
            return _failure(f"There is no job {number}, or its result was sent. Repeat the call.").sent()
        if stop:
            self._owed[call].stop()
        return await self._wait(call, context)

    async def _wait(self, call: str, context: Context) -> CallToolResult:
        job, abandoned = self._owed[call], True
        job.waiters += 1
        try:
            result, abandoned = await job.wait(context), False
            return result
        finally:
            job.waiters -= 1
            if not job.waiters and (abandoned or job.task.done()):
                job.task.cancel()  # a user who cancels the call wants the work and its cost to end
                del self._owed[call]

    def _forget_one(self) -> bool:
        """The oldest result that nobody came back for."""
        call = next((call for call, job in self._owed.items() if job.task.done() and not job.waiters), "")
        return bool(self._owed.pop(call, None))


def _failure(reason: str) -> Result:
    return Result({"error": shortened(reason, 2000)})
