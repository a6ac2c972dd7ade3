"""One thread for each model, so that calls queue up and the event loop stays free."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

# Torch's number of threads is each thread's own, but a new thread starts with whichever was set last.
_setting_threads = threading.Lock()


def _cores() -> int:
    """Asking also fixes the number for this thread."""
    with _setting_threads:
        return torch.get_num_threads()


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "longlook-model", _cores)
        self._abandoned = threading.Event()

    async def run(self, job: Callable[[], T]) -> T:
        abandoned = threading.Event()

        @torch.inference_mode()
        def work() -> T:
            self._abandoned = abandoned
            return job()

        try:
            return await asyncio.wrap_future(self._thread.submit(copy_context().run, work))
        finally:
            abandoned.set()

    def checkpoint(self) -> None:
        """A long job calls this between steps, and ends there if nobody waits for it any more."""
        if self._abandoned.is_set():
            raise CancelledError


class Crew:
    """A thread for each core, with a core to each. Small jobs side by side beat each one spread over all."""

    def __init__(self) -> None:
        self._cores = _cores()
        self._threads = ThreadPoolExecutor(self._cores, "longlook-model", self._keep_to_one_core)

    async def map(self, job: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """When cancelled, the jobs that have not begun are dropped."""
        loop, work = asyncio.get_running_loop(), torch.inference_mode()(job)
        return await asyncio.gather(*(loop.run_in_executor(self._threads, work, item) for item in items))

    def _keep_to_one_core(self) -> None:
        with _setting_threads, ThreadPoolExecutor(1) as elsewhere:
            torch.get_num_threads()
            torch.set_num_threads(1)
            elsewhere.submit(torch.set_num_threads, self._cores)
