"""What all open videos share, so that threads, open files and memory stay bounded however many there are."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Generic, Protocol, TypeVar

from PIL.Image import Image

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)

_USUAL, _FOREGROUND = threading.Semaphore(CORES), threading.Semaphore(CORES)
cores = ContextVar("cores", default=_USUAL)
"""A turn at decoding is taken from these."""


class Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
R = TypeVar("R")
C = TypeVar("C", bound=Closable)


@contextmanager
def foreground() -> Iterator[None]:
    """Frames that someone is waiting to see do not queue behind those of an index or a clip."""
    token = cores.set(_FOREGROUND)
    try:
        yield
    finally:
        cores.reset(token)


def on_all_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return [work(item) for item in items]
    context = copy_context()  # carries the listeners of events
    with ThreadPoolExecutor(CORES, "longlook-video") as threads:
        return list(threads.map(lambda item: context.copy().run(work, item), items))


class Pool(Generic[C]):
    """Keeps the most recently used of some things that are costly to open."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._idle: list[tuple[object, Hashable, C]] = []
        self._lock = threading.RLock()  # the garbage collector may call `close` at any point

    @contextmanager
    def borrow(self, owner: object, make: Callable[[], C], kind: Hashable = None) -> Iterator[C]:
        with self._lock:
            found = next((idle for idle in reversed(self._idle) if idle[:2] == (owner, kind)), None)
            if found:
                self._idle.remove(found)
        thing = found[2] if found else make()
        try:
            yield thing
        except BaseException:
            thing.close()  # it was interrupted in an unknown state
            raise
        with self._lock:
            self._idle.append((owner, kind, thing))
            if len(self._idle) > self._limit:
                self._idle.pop(0)[2].close()

    def close(self, owner: object) -> None:
        with self._lock:
            for idle in self._idle.copy():
                if idle[0] is owner:
                    self._idle.remove(idle)
                    idle[2].close()


class PictureCache(Generic[T]):
    """The most recently used pictures, each with a note, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._bytes = 0
        self._kept: OrderedDict[Hashable, tuple[T, Image]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> tuple[T, Image] | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def put(self, key: Hashable, kept: tuple[T, Image]) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = kept
                self._bytes += _weight(kept[1])
            while self._bytes > self.limit:
                self._bytes -= _weight(self._kept.popitem(last=False)[1][1])


def _weight(image: Image) -> int:
    return 4 * image.width * image.height + 1024  # Pillow pads RGB to four bytes
