"""A run's folder: each event as a line of JSON, written as it happens, and each picture sent."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from longlook import events
from longlook.errors import LonglookError
from longlook.events import Event
from longlook.models import Message, Part, Reply, Request
from longlook.paths import runs_folder

FORMAT = 1


def check_writable() -> None:
    """Before a model loads, which can take long."""
    with _saving(runs_folder()):
        runs_folder().mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=runs_folder()).close()


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LonglookError(
            f"Cannot save the run in {folder}: {error.strerror}. Free space or set LONGLOOK_HOME."
        ) from error


class Trace:
    def __init__(self) -> None:
        self.folder = runs_folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self._started, self._lock = time.monotonic(), threading.Lock()
        self._calls = count(1)
        self._messages: dict[str, int] = {}
        self._pictures: set[str] = set()

    def write(self, event: Event) -> None:
        if event.kind != "progress":
            line = {"kind": event.kind, "at": round(time.monotonic() - self._started, 3), **event.data}
            with self._lock:
                self.append("trace.jsonl", f"{json.dumps(line)}\n".encode())

    def request(self, model: str, role: str, request: Request) -> int:
        call = next(self._calls)
        events.emit(
            "request",
            call=call,
            model=model,
            role=role,
            messages=[self._message(message) for message in request.messages],
            choices=list(request.choices),
            tools=[tool.name for tool in request.tools],
        )
        return call

    def reply(self, call: int, reply: Reply) -> None:
        message = self._message(reply.message)
        events.emit("reply", call=call, message=message, ending=reply.ending, scores=reply.scores)

    def append(self, name: str, data: bytes) -> Path:
        path = self.folder / name
        with _saving(self.folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
        return path

    def _message(self, message: Message) -> int:
        """A message is written once and then named by its number, however often it is sent as history."""
        content = {
            "role": message.role,
            "parts": [self._part(part) for part in message.parts],
            "calls": [asdict(call) for call in message.calls],
        }
        key = json.dumps(content)
        if key not in self._messages:
            self._messages[key] = len(self._messages) + 1
            events.emit("message", id=self._messages[key], **content)
        return self._messages[key]

    def _part(self, part: Part) -> object:
        if isinstance(part, str):
            return part
        name = f"pictures/{part.digest}.jpg"
        if name not in self._pictures:
            self._pictures.add(name)
            self.append(name, part.jpeg)
        frames = [{"video": str(f.video), "time": f.time, "position": f.position} for f in part.frames]
        return {"picture": name, "frames": frames}
