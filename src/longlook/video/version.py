"""A file as it was when it was opened. It may grow after that, but not become another."""

import hashlib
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
        self._size, modified, _ = self._stamp
        self._ends = self._ends_now()
        self.tag = f"{self._size}-{modified}-{self._ends}"
        """Cheaper than the fingerprint, but it changes whenever the file is written to."""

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

    def _ends_now(self) -> str:
        """A digest of the first and the last of the bytes that it had."""
        length = min(self._size, _END_BYTES)
        with self._path.open("rb") as file:
            first = file.read(length)
            file.seek(self._size - length)
            return hashlib.sha256(first + file.read(length)).hexdigest()[:16]
