"""Long work as a stream of the library's events. It lasts as long as its client listens."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi.sse import ServerSentEvent
from pydantic_core import to_json

from longlook import events
from longlook.errors import LonglookError
from longlook.web.setup import spelled

_AT_ONCE = 4  # each holds its frames in memory
_log = logging.getLogger("uvicorn.error")


class Jobs:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._running: set[asyncio.Task[None]] = set()

    async def stream(self, work: Callable[[], Awaitable[object]]) -> AsyncIterator[ServerSentEvent]:
        """The last event's kind is `result` or `error`."""
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[events.Event | None]()

        def tell(event: events.Event | None) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, event)

        with events.listen(tell):
            task = asyncio.create_task(self._reported(work))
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

    async def _reported(self, work: Callable[[], Awaitable[object]]) -> None:
        if self._room.locked():
            events.emit("queued")
        try:
            async with self._room:
                events.emit("result", result=await work())
        except (LonglookError, OSError) as error:
            events.emit("error", detail=str(error))
        except Exception as error:
            _log.exception("A job failed")
            events.emit("error", detail=f"longlook failed: {error!r}. The server's terminal has the details.")


def _spelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(item) for item in value]
    return spelled(value) if isinstance(value, str) else value
