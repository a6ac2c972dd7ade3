"""Long work as a stream of the library's events. It lasts as long as its client listens."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi.sse import ServerSentEvent
from pydantic_core import to_json

from longlook.errors import LonglookError
from longlook.events import Event, Listener
from longlook.jobs import run_job
from longlook.web.setup import spelled

_AT_ONCE = 4  # each holds its frames in memory

Work = Callable[[], Awaitable[object]]


class Streams:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._running: set[asyncio.Task[None]] = set()

    async def of(self, work: Work) -> AsyncIterator[ServerSentEvent]:
        """The last event's kind is `result` or `error`."""
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

        def tell(event: Event | None) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, event)

        task = asyncio.create_task(self._run(work, tell))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        task.add_done_callback(lambda _: tell(None))
        try:
            while event := await queue.get():
                data = to_json(_spelled({**event.data, "kind": event.kind}), inf_nan_mode="null")
                yield ServerSentEvent(raw_data=data.decode())
        finally:
            task.cancel()

    async def stop(self) -> None:
        """Waits until each run has written down that it was stopped."""
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _run(self, work: Work, tell: Listener) -> None:
        if self._room.locked():
            tell(Event("queued", {}))
        try:
            async with self._room:
                tell(Event("result", {"result": await run_job(work, tell)}))
        except LonglookError as error:
            tell(Event("error", {"detail": str(error)}))


def _spelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(item) for item in value]
    return spelled(value) if isinstance(value, str) else value
