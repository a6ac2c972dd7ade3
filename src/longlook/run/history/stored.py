"""One stored run, read from its folder alone."""

import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from PIL import Image

from longlook import events
from longlook.errors import InputError
from longlook.models import Spend
from longlook.run.answer import Answer, Evidence, Usage
from longlook.run.history.lines import (
    Answered,
    Cited,
    Failure,
    Line,
    Message,
    Picture,
    Request,
    Spent,
    Start,
    parse,
)
from longlook.run.trace import FORMAT
from longlook.times import format_time

TRACE = "trace.jsonl"
ID = re.compile(r"(\d{8}-\d{6})-[0-9a-f]{6}")
_STOPPED = ("CancelledError", "KeyboardInterrupt")

Kind = TypeVar("Kind", bound=Line)


@dataclass(frozen=True)
class Summary:
    """The two ends of a trace."""

    folder: Path
    start: Start | None
    end: Answered | Failure | None

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def answered(self) -> Answered | None:
        return self.end if isinstance(self.end, Answered) else None

    @property
    def started(self) -> datetime | None:
        """In the local time of the machine that ran it."""
        for name in (self.id, self.start.run if self.start else ""):  # the folder may have been renamed
            with suppress(ValueError):
                return datetime.strptime(name[:15], "%Y%m%d-%H%M%S")
        return None

    @property
    def status(self) -> str:
        """An answer's own, or "failed", "cancelled", "unfinished" (killed or still going) or "damaged"."""
        match self.end:
            case _ if self.start is None:
                return "damaged"
            case Answered():
                return self.end.answer.status
            case Failure():
                return "cancelled" if self.end.error in _STOPPED else "failed"
        return "unfinished"

    @property
    def outcome(self) -> str:
        """The answer, or why there is none."""
        match self.end:
            case Answered(answer=answer):
                return f"{answer.choice}. {answer.text}" if answer.choice else answer.text
            case Failure() if self.status == "cancelled":
                return "It was stopped before it had an answer."
            case Failure():
                return self.end.text or self.end.error
        return "It was killed before it had an answer, or it is still going."


@dataclass(frozen=True)
class StoredRun(Summary):
    start: Start
    lines: list[Line]
    unreadable: int
    """How many lines were cut short or damaged."""

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        return (line for line in self.lines if isinstance(line, kind))

    def answer(self) -> Answer | None:
        """As `ask` returned it, with its frames read from wherever the folder now is."""
        if not self.answered:
            return None
        evidence = list(self._evidence(self.answered.evidence))
        return replace(
            self.answered.answer, evidence=evidence, folder=self.folder, question=self.start.question
        )

    @property
    def pictures(self) -> list[Picture]:
        """Each that was sent, in order."""
        return [part for sent in self.every(Message) for part in sent.parts if isinstance(part, Picture)]

    @property
    def usage(self) -> Usage:
        """For a run that was killed, it is added up from the calls that had ended."""
        if self.end:
            return self.end.answer.usage if isinstance(self.end, Answered) else self.end.usage
        roles = {request.call: request.role for request in self.every(Request)}
        calls, by_role = [], defaultdict[str, Spend](Spend)
        for line in self.every(Spent):
            calls.append(Spend(line.input_tokens, line.cached_tokens, line.output_tokens, line.cost_usd))
            by_role[roles.get(line.call, "unknown")] += calls[-1]
        spent = sum(calls, Spend())
        return Usage(
            frames=sum(len(picture.frames) for picture in self.pictures),
            model_calls=len(calls),
            input_tokens=spent.input_tokens,
            cached_tokens=spent.cached_tokens,
            output_tokens=spent.output_tokens,
            peak_tokens=max((call.tokens for call in calls), default=0),
            cost_usd=spent.cost_usd or None,  # a free model and one of unknown price look alike here
            seconds=self.lines[-1].at,
            estimated=True,
            by_role=dict(by_role),
        )

    def _evidence(self, cited: list[Cited]) -> Iterator[Evidence]:
        for item in cited:
            path = self.folder / item.path
            try:
                with Image.open(path, formats=["JPEG"]) as file:
                    image = file.convert("RGB")
            except (OSError, ValueError):
                events.notice(f"The evidence at {format_time(item.time)} is left out: {path} cannot be read.")
            else:
                stored = item.model_dump(exclude={"video", "path"})
                yield Evidence(**stored, video=Path(item.video), image=image, path=path)


def read(folder: Path) -> StoredRun:
    try:
        with (folder / TRACE).open("rb") as file:
            parsed = [parse(line) for line in file if line.strip()]
    except OSError as error:
        raise InputError(f"Cannot read {folder / TRACE}: {error.strerror}. Give a run's folder.") from None
    lines = [line for line in parsed if line]
    if not lines or not isinstance(lines[0], Start) or lines[0].format != FORMAT:
        raise InputError(
            f"{folder / TRACE} is damaged or comes from a later longlook. "
            f"Update longlook, or run: longlook runs delete {folder.name}"
        )
    end = next((line for line in lines if isinstance(line, Answered | Failure)), None)
    return StoredRun(folder, lines[0], end, lines, len(parsed) - len(lines))


def summarise(folder: Path) -> Summary:
    """Parses two lines, however long the trace is."""
    start = end = None
    with (
        suppress(OSError, ValueError),  # deleted meanwhile, or empty
        (folder / TRACE).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as trace,
    ):
        start = parse(trace.readline())
        # Not always the last line: a call in flight may be counted after a failure.
        ending = trace.rfind(b'\n{"kind": "answer"') + 1 or trace.rfind(b'\n{"kind": "failure"') + 1
        trace.seek(ending)
        end = parse(trace.readline())
    return Summary(
        folder,
        start if isinstance(start, Start) else None,
        end if isinstance(end, Answered | Failure) else None,
    )
