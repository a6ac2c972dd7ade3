"""The SQLite files in which indexes are kept."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from longlook.errors import LonglookError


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
