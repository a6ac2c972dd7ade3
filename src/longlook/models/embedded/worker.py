"""One thread for each model, so that calls queue up and the event loop stays free."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import torch

T = TypeVar("T")


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "longlook-model")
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
