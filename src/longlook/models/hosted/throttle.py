"""A bound on calls at once, and one pause for all of them after a rate limit."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from weakref import WeakValueDictionary

_POLL_SECONDS = 0.01


class Throttle:
    """Callers may be on different event loops, which asyncio's own semaphore does not allow."""

    def __init__(self, concurrency: int) -> None:
        self._slots = threading.BoundedSemaphore(concurrency)
        self._resume_at = 0.0
        self._queues: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()

    def pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        # Each loop's callers queue, so that they are served in order and only the first of them polls.
        async with self._queues.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while time.monotonic() < self._resume_at or not self._slots.acquire(blocking=False):
                await asyncio.sleep(max(_POLL_SECONDS, self._resume_at - time.monotonic()))
        try:
            yield
        finally:
            self._slots.release()


@cache
def shared_throttle(address: str, model: str, concurrency: int) -> Throttle:
    """One for each endpoint, however often it is opened."""
    return Throttle(concurrency)
