"""How any layer tells the user, the trace or an app what is happening."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Event:
    kind: str
    data: dict[str, Any]
    """Plain values that JSON can hold."""


Listener = Callable[[Event], None]

# A context variable follows tasks and `asyncio.to_thread`, so concurrent runs never hear each other.
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())
_log = logging.getLogger("longlook")


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Call `listener`, from any thread, with each event raised inside the block."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def emit(kind: str, /, **data: Any) -> None:
    for listener in _listeners.get():
        listener(Event(kind, data))


def notice(text: str) -> None:
    """Say something the user should not miss. With no logging set up, Python prints it to stderr."""
    _log.warning(text)
    emit("notice", text=text)


def progress(task: str, done: float, total: float) -> None:
    emit("progress", task=task, done=done, total=total)
