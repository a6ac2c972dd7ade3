"""A file as it was when it was opened. It may grow after that, but not become another."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from longlook import cache
from longlook.errors import InputError

_END_BYTES = 8192


class Version:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._stamp_now()
        self._size = self._stamp[0]
        self._ends = self._ends_now()

    @cached_property
    def fingerprint(self) -> str:
        """Of the bytes that it had, or work on a short recording would pass for work on the longer one."""
        found = cache.fingerprint(self._path, self._size)
        self.check()
        return found

    def check(self) -> None:
        """Raises if what was read since may have come from another video."""
        with suppress(FileNotFoundError):  # a file that is open can still be read after a rename
            if (stamp := self._stamp_now()) != self._stamp:
                if self._ends_now() != self._ends:
                    raise InputError(f"{self._path} was replaced while it was open. Try again.")
                self._stamp = stamp

    def _stamp_now(self) -> tuple[int, int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ino

    def _ends_now(self) -> bytes:
        length = min(self._size, _END_BYTES)
        with self._path.open("rb") as file:
            first = file.read(length)
            file.seek(self._size - length)
            return first + file.read(length)
