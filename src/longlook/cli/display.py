"""Notices and progress on standard error: a bar on a terminal, and an occasional line in a log."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from longlook import events
from longlook.times import format_time

if TYPE_CHECKING:
    from rich.status import Status

_LOG_EVERY = 10.0
_WORTH_SAYING = 15.0
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a model or a file name must not steer the terminal."""
    return _CONTROLS.sub("", text)


@contextmanager
def showing_events() -> Iterator[None]:
    display, quiet = _Display(), logging.NullHandler()
    logging.getLogger("longlook").addHandler(quiet)  # notices would otherwise show twice
    try:
        with events.listen(display.show):
            yield
    finally:
        display.clear()
        logging.getLogger("longlook").removeHandler(quiet)


def _roughly(seconds: float) -> str:
    return f"{round(seconds, -1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} minutes"


class _Display:
    def __init__(self) -> None:
        self._status: Status | None = None
        self._tasks: dict[str, tuple[float, float]] = {}  # when each was first seen, and how far along
        self._logged, self._logged_task, self._estimated = 0.0, "", False

    def show(self, event: events.Event) -> None:
        data = event.data
        match event.kind:
            case "notice":
                self._print(data["text"])
            case "retry":
                self._print(f"{data['reason'].rstrip('.')}. Trying again in {data['pause']:.1f} s.")
            case "estimate" if data["seconds"] >= _WORTH_SAYING and not self._estimated:
                self._estimated = True
                self._print(f"A complete index, if needed, takes about {_roughly(data['seconds'])} more.")
            case "provisional":
                choice = f"{data['choice']}. " if data["choice"] else ""
                self._print(
                    f"So far: {choice}{data['text']}\nStill searching. Ctrl-C ends with the best so far."
                )
            case "step":
                edges = dict.fromkeys(format_time(data[edge], 0) for edge in ("start", "end"))
                self._print(f"{data['text']}: {' to '.join(edges)}")
            case "progress":
                self._progress(**data)
            case "request":
                self._spin(f"Asking {data['model']} (call {data['call']})")
            case "answer" | "failure":
                self.clear()

    def clear(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def _progress(self, task: str, done: float, total: float) -> None:
        if done >= total:
            self._tasks.pop(task, None)
            return self.clear()
        now = time.monotonic()
        since, begun = self._tasks.setdefault(task, (now, done))
        text = f"{task}: {done / total:.0%}"
        if done > begun:
            text += f", about {format_time((now - since) * (total - done) / (done - begun), 0)} left"
        if sys.stderr.isatty():
            filled = round(20 * done / total)
            self._spin(f"{'#' * filled:-<20} {text}")
        elif task != self._logged_task or now - self._logged > _LOG_EVERY:
            self._logged, self._logged_task = now, task
            self._print(text)
        return None

    def _spin(self, text: str) -> None:
        if not sys.stderr.isatty():
            return
        from rich.console import Console
        from rich.text import Text

        if not self._status:
            self._status = Console(stderr=True).status("")
            self._status.start()
        self._status.update(Text(printable(text)))

    def _print(self, text: str) -> None:
        self.clear()
        print(printable(text), file=sys.stderr, flush=True)
