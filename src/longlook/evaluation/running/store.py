"""A run's folder: what it was run with, and a line for each result, written as soon as it is known."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from longlook import __version__, events
from longlook.cache import replacing
from longlook.errors import InputError
from longlook.evaluation.questions.item import reading
from longlook.evaluation.scoring.result import Result

FORMAT = 1
Facts = dict[str, dict[str, Any]]
"""All that results depend on, under "settings", "strategies", "questions" and "videos"."""

_ELSEWHERE = "Give another --out."


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lines, self._header = folder, folder / "results.jsonl", folder / "run.json"
        self.id = uuid.uuid4().hex
        self._facts: Facts = {}
        if self._header.exists():
            with reading(str(self._header), _ELSEWHERE):
                saved = json.loads(self._header.read_bytes())
                if saved["format"] != FORMAT:
                    raise ValueError(f"its format is {saved['format']}, and this longlook writes {FORMAT}")
                self.id, self._facts = saved["id"], saved["facts"]
        elif taken := [*folder.glob("results.*"), *folder.glob("summary.*"), *folder.glob("submission-*")]:
            raise InputError(f"{taken[0]} is not from a run of longlook, and would be lost. {_ELSEWHERE}")

    def resume(self, facts: Facts) -> set[tuple[str, str]]:
        """The questions and strategies that are done. Refuses if they were done under other facts."""
        done = {(result.id, result.strategy) for result in self.results() if not result.failed}
        ids, strategies = {id for id, _ in done}, {strategy for _, strategy in done}
        binding = {"settings": facts["settings"] if done else (), "strategies": strategies}
        began = self._facts.get("settings", {}).get("longlook", __version__) if done else __version__
        facts = facts | {"settings": facts["settings"] | {"longlook": began}}
        if began != __version__:
            events.notice(
                f"{self.folder} was begun by longlook {began}, whose strategies may differ. Its results are "
                "kept. To ask them again, give another --out."
            )
        if self._facts.get("settings", facts["settings"]) != facts["settings"] and not done:
            self.id = uuid.uuid4().hex  # replies that were kept came from another model
        for kind, now in facts.items():
            before = self._facts.get(kind, {})
            for name in binding.get(kind, ids):
                if name in now and now[name] != before.get(name, now[name]):
                    change = f" ({before[name]} then, {now[name]} now)" if kind == "settings" else ""
                    raise InputError(
                        f"{self.folder} was run with other {kind}: {name!r} differs{change}. {_ELSEWHERE}"
                    )
            self._facts[kind] = before | now
        with replacing(self._header) as partial:
            partial.write_text(json.dumps({"format": FORMAT, "id": self.id, "facts": self._facts}, indent=1))
        return done

    def add(self, result: Result) -> None:
        with self._lines.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(result.model_dump()) + "\n")

    def results(self) -> Iterator[Result]:
        """In the order written. A last line that was cut short is removed, and its question asked again."""
        if not self._lines.exists():
            return
        with self._lines.open("rb+") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    file.truncate(file.tell() - len(line))
                    break
                try:
                    yield Result(**json.loads(line))
                except (ValueError, TypeError):
                    raise InputError(
                        f"{self._lines}, line {number} is damaged. Delete it to ask its question again."
                    ) from None


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or give another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. {_ELSEWHERE}") from None
    with lock:
        yield Store(folder)
