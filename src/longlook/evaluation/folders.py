"""An --out folder, which one run writes at a time and a later run goes on with."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from longlook.cache import replacing
from longlook.errors import InputError
from longlook.evaluation.questions.rows import reading

ELSEWHERE = "Give another --out."


@dataclass(frozen=True)
class FolderKind:
    header: str
    """The name of the JSON file that says what the folder's work was done with."""
    format: int
    writes: Sequence[str]
    """Patterns for the names that a run may write over."""

    def check(self, folder: Path) -> None:
        """Refuses a folder in which someone else's files would be written over."""
        taken = [path for pattern in self.writes for path in folder.glob(pattern)]
        if taken and not (folder / self.header).exists():
            raise InputError(f"{taken[0]} is not from this command, and could be lost. {ELSEWHERE}")

    @contextmanager
    def claim(self, folder: Path) -> Iterator[dict[str, Any]]:
        """Keeps other runs out. Gives what `save` last wrote, which is nothing in a new folder."""
        self.check(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / ".lock", thread_local=False).acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another run is writing to {folder}. Wait for it to end.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}. {ELSEWHERE}") from None
        with lock:
            yield self._saved(folder / self.header)

    def save(self, folder: Path, content: dict[str, Any]) -> None:
        with replacing(folder / self.header) as partial:
            partial.write_text(json.dumps({"format": self.format} | content, indent=1))

    def _saved(self, path: Path) -> dict[str, Any]:
        if not path.exists():
            return {}
        with reading(str(path), ELSEWHERE):
            content = dict(json.loads(path.read_bytes()))
            if (found := content.pop("format")) != self.format:
                raise ValueError(f"its format is {found}, and this longlook writes {self.format}")
            return content


def digest(value: object) -> str:
    """Stands for a value in a header or a file's name. Stored folders depend on its staying the same."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
