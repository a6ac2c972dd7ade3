"""A run's folder: what it was run with, and a line for each result, written as soon as it is known."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from longlook import __version__, events
from longlook.errors import InputError
from longlook.evaluation.folders import ELSEWHERE, FolderKind
from longlook.evaluation.questions.rows import reading
from longlook.evaluation.scoring.result import Result

RESULTS = FolderKind("run.json", format=1, writes=("results.*", "summary.*", "submission-*"))
Facts = dict[str, dict[str, Any]]
"""All that results depend on, under "settings", "strategies", "questions" and "videos"."""


class Store:
    def __init__(self, folder: Path, header: dict[str, Any]) -> None:
        self.folder, self._lines = folder, folder / "results.jsonl"
        with reading(str(folder / RESULTS.header), ELSEWHERE):
            self.id: str = header["id"] if header else uuid.uuid4().hex
            self._facts: Facts = {kind: dict(facts) for kind, facts in header.get("facts", {}).items()}
        self.latest: dict[tuple[str, str], Result] = {}
        """Each question's last result, by its id and the strategy. The oldest comes first."""
        for result in self._read():
            self._remember(result)

    def begin(self, facts: Facts) -> None:
        """Writes down what this run is made with. Refuses if finished results were made otherwise."""
        done = [result for result in self.latest.values() if not result.failed]
        before = self._facts.get("settings", {})
        release = before.get("longlook", __version__) if done else __version__
        facts = facts | {"settings": facts["settings"] | {"longlook": release}}
        if done:
            self._require_same(facts, "settings", set(facts["settings"]))
            self._require_same(facts, "questions", {result.id for result in done})
            self._require_same(facts, "videos", {result.id for result in done})
        elif before != facts["settings"]:
            self.id = uuid.uuid4().hex  # replies that were kept came from another model
        if release == __version__:
            self._require_same(facts, "strategies", {result.strategy for result in done})
        else:
            events.notice(
                f"{self.folder} was begun by longlook {release}, whose strategies may differ. Its "
                "results are kept. To ask them again, give another --out."
            )
        self._facts |= {kind: self._facts.get(kind, {}) | now for kind, now in facts.items()}
        RESULTS.save(self.folder, {"id": self.id, "facts": self._facts})

    def add(self, result: Result) -> None:
        with self._lines.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(result.model_dump()) + "\n")
        self._remember(result)

    def _remember(self, result: Result) -> None:
        self.latest.pop((result.id, result.strategy), None)
        self.latest[result.id, result.strategy] = result

    def _require_same(self, facts: Facts, kind: str, names: set[str]) -> None:
        before = self._facts.get(kind, {})
        for name, now in facts[kind].items():
            if name in names and before.get(name, now) != now:
                change = f" ({before[name]} then, {now} now)" if kind == "settings" else ""
                raise InputError(
                    f"{self.folder} was run with other {kind}: {name!r} differs{change}. {ELSEWHERE}"
                )

    def _read(self) -> Iterator[Result]:
        """A last line that was cut short is removed, so that its question is asked again."""
        if not self._lines.exists():
            return
        with self._lines.open("rb+") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    file.truncate(file.tell() - len(line))
                    break
                try:
                    if line.strip():
                        yield Result(**json.loads(line))
                except (ValueError, TypeError):
                    raise InputError(
                        f"{self._lines}, line {number} is damaged. Delete it to ask its question again."
                    ) from None


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    with RESULTS.claim(folder) as header:
        yield Store(folder, header)
