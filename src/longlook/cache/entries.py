"""One folder for each piece of work, named by all that it depends on."""

import errno
import hashlib
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from longlook.cache import claims
from longlook.errors import LonglookError
from longlook.paths import cache_folder

USED, ABOUT = ".used", ".about"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BLOCKS, _BLOCK_BYTES = 32, 16384
_REPLACE_TRIES = 40


class Unwritable(LonglookError, OSError):
    """Work that can do without the cache catches it as an OSError."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.strerror = reason


def fingerprint(path: Path, size: int | None = None) -> str:
    """Identify a file by its size and sampled blocks, so a rename keeps its work and an edit does not.

    `size` takes a file that has grown as it was at that size.
    """
    size = path.stat().st_size if size is None else size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(max(0, size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
            digest.update(file.read(min(size, _BLOCK_BYTES)))
    return digest.hexdigest()[:32]


def entry(kind: str, *key: object) -> Path:
    """The folder for one piece of work. `key` is all it depends on, its format version included.

    No other process clears the folder while this one lives.
    """
    folder = cache_folder() / kind / hashed(key)
    with suppress(OSError):  # on a full disk, finished work can still be read
        claims.claim(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / USED).touch()
    except OSError as error:
        message = f"Cannot write to {cache_folder()}: {error.strerror}. Free space or set LONGLOOK_HOME."
        raise Unwritable(message, error.strerror) from error
    # This lets one video's work be found. It is hashed, as a URL may hold a secret.
    if not (folder / ABOUT).exists():
        parts = [item for part in key for item in (part if isinstance(part, list) else [part])]
        with suppress(OSError), replacing(folder / ABOUT) as partial:
            partial.write_bytes(" ".join(map(hashed, parts)).encode())
    return folder


def hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` only if the block finishes."""
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        _replace(partial, path)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        message = f"Cannot write {path}: {error.strerror}. Free some space."
        raise Unwritable(message, error.strerror) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(new: Path, old: Path) -> None:
    """Windows refuses for as long as a reader or a virus scanner has either file open."""
    for _ in range(_REPLACE_TRIES):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(0.05)
    new.replace(old)
