"""Running coroutines: side by side, or from blocking code, even inside a notebook's event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_thread = threading.Thread()
_starting = threading.Lock()


async def together(*work: Coroutine[Any, Any, T]) -> list[T]:
    """Like `gather`, but the first failure cancels the rest before it is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first


@asynccontextmanager
async def meanwhile(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run beside the block, and be done when it ends. A failure of the block cancels the work."""
    task = asyncio.create_task(work)
    try:
        yield
        await task
    finally:
        task.cancel()


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run on the one background loop. Ctrl-C cancels the work, and lets it write down where it stopped."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _running_loop())
    try:
        while not ended.wait(0.2):  # on Windows, an endless wait cannot be interrupted
            pass
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(5)
        raise
    return future.result()


def _running_loop() -> asyncio.AbstractEventLoop:
    global _loop, _thread
    with _starting:
        if _loop is None or not _thread.is_alive():  # a forked process inherits the loop but not its thread
            _loop = asyncio.new_event_loop()
            _thread = threading.Thread(target=_loop.run_forever, name="longlook", daemon=True)
            _thread.start()
        return _loop
