"""Which entries running processes use.

Each process lists its entries in a file of its own, beside a lock that it holds. The system lets go of that
lock however the process ends, so a list whose lock is free is void.
"""

import atexit
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

_TURN = ".turn"  # held to claim and to evict, so that neither comes in the middle of the other
_claimed: set[Path] = set()
_lists: dict[Path, tuple[Path, "BaseFileLock"]] = {}
"""This process's list and its lock, for each cache that it has used."""


def claim(entry: Path) -> None:
    if entry in _claimed:
        return
    cache = entry.parent.parent
    with _lock(cache / _TURN):
        if cache not in _lists:
            _living(cache)
            own = cache / f".claims-{uuid.uuid4().hex}"
            lock = _lock(own.with_suffix(".lock"))
            lock.acquire()
            _lists[cache] = own, lock
            atexit.register(_withdraw, own, lock)
        with _lists[cache][0].open("ab") as file:
            file.write(f"\n{entry.parent.name}/{entry.name}".encode())
    _claimed.add(entry)


@contextmanager
def standing(cache: Path) -> Iterator[set[Path]]:
    """The entries of all living processes, this one too. None is claimed until the block ends."""
    with _lock(cache / _TURN):
        entries: set[Path] = set()
        for own in _living(cache):
            with suppress(FileNotFoundError):  # it is just ending
                entries |= {cache / name for name in own.read_text("utf-8").split()}
        yield entries


def _living(cache: Path) -> list[Path]:
    """The lists that stand. Those of killed processes are deleted on the way."""
    from filelock import Timeout

    living = []
    for path in cache.glob(f".claims-{'[0-9a-f]' * 32}.lock"):
        own, lock = path.with_suffix(""), _lock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            living.append(own)
        else:
            _withdraw(own, lock)
    return living


def _withdraw(own: Path, lock: "BaseFileLock") -> None:
    with suppress(OSError):
        own.unlink(missing_ok=True)
        lock.release()  # Windows deletes no file that is open
        own.with_suffix(".lock").unlink(missing_ok=True)


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and reading frames seldom needs it

    return FileLock(path, timeout=10, thread_local=False)
