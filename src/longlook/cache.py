"""Work that cost time, kept on disk under a size limit."""

import hashlib
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from longlook.paths import cache_folder

_BLOCKS, _BLOCK_BYTES = 32, 16384
_IN_USE_SECONDS = 3600


def fingerprint(path: Path) -> str:
    """Identify a file by its size and sampled blocks, so a rename keeps its work and an edit does not."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(max(0, size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]


def entry(kind: str, *key: object) -> Path:
    """The folder for one piece of work. `key` is all it depends on, its format version included."""
    folder = cache_folder() / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".used").touch()
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` only if the block finishes."""
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def trim() -> None:
    """Delete the least recently used entries until the cache fits its limit. Call after adding much."""
    from longlook.settings import load_settings  # pydantic is slow to import, and reading frames needs none

    entries = []
    for mark in cache_folder().glob("*/*/.used"):
        with suppress(FileNotFoundError):  # another process is writing or trimming
            size = sum(file.stat().st_size for file in mark.parent.rglob("*"))
            entries.append((mark.stat().st_mtime, size, mark.parent))
    excess = sum(size for _, size, _ in entries) - load_settings().cache_gb * 1e9
    for used, size, folder in sorted(entries):
        if excess <= 0 or time.time() - used < _IN_USE_SECONDS:
            break
        shutil.rmtree(folder, ignore_errors=True)
        excess -= size
