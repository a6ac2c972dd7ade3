"""The SQLite files in which indexes are kept."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from longlook.errors import LonglookError

_SETTLED = 3.0  # seconds, after which a further change is sure to alter a file's time stamp


@contextmanager
def transaction(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """All of the block's changes are kept, or none. `tables` is the script that makes any missing ones."""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.executescript(tables)
            yield database
    except sqlite3.DatabaseError as error:
        raise LonglookError(
            f"Cannot use the index {path}: {error}. Free some space, or delete it to rebuild it."
        ) from error


def recall(path: Path, tables: str, query: str) -> list[Any]:
    """The rows of a small query that is asked often, of each file in a folder of hundreds.

    A database that has not changed is not opened again, and a missing one is not made.
    """
    try:
        status = path.stat()
    except FileNotFoundError:
        return []
    read = _read if time.time() - status.st_mtime > _SETTLED else _read.__wrapped__
    return list(read(path, tables, query, (status.st_mtime_ns, status.st_size, status.st_ino)))


@lru_cache(maxsize=8192)
def _read(path: Path, tables: str, query: str, _version: tuple[int, ...]) -> list[Any]:
    with transaction(path, tables) as database:
        return database.execute(query).fetchall()
