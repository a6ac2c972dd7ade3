"""What the cache holds, and making it hold less."""

import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from longlook.cache import claims
from longlook.cache.entries import ABOUT, USED, fingerprint, hashed
from longlook.paths import bytes_in, cache_folder

_KEY = "[0-9a-f]" * 32  # nothing named otherwise is touched, since LONGLOOK_HOME may be mistyped
_RECENT_SECONDS = 3600
_IDLE_SECONDS = 86400  # a server that has not come back to an entry for so long has done with it


@dataclass(frozen=True)
class Stored:
    folder: Path
    bytes: int
    used: float

    @property
    def kind(self) -> str:
        return self.folder.parent.name


def stored() -> list[Stored]:
    """Least recently used first."""
    entries = []
    for mark in cache_folder().glob(f"*/{_KEY}/{USED}"):
        with suppress(FileNotFoundError):  # another process is clearing
            if not mark.parent.is_symlink():
                entries.append(Stored(mark.parent, bytes_in(mark.parent), mark.stat().st_mtime))
    return sorted(entries, key=lambda entry: entry.used)


def about_video(entries: Sequence[Stored], files: Sequence[Path], url: str | None = None) -> list[Stored]:
    """The work done on these files, or the download of a URL and the work done on that."""
    downloads = _about(entries, [url]) if url else []
    files = [*files, *(file for entry in downloads for file in entry.folder.glob("[!.]*"))]
    names = [name for file in files for name in (fingerprint(file), file.name, str(file.parent))]
    return downloads + _about(entries, names)


def clear(entries: Sequence[Stored]) -> list[Stored]:
    """Delete these, except those that a running process uses. Returns the exceptions."""
    kept = []
    if entries:
        with claims.standing(cache_folder()) as in_use:
            kept = [entry for entry in entries if entry.folder in in_use or not _set_aside(entry)]
    _sweep()
    return kept


def trim() -> None:
    """Delete the least recently used entries until the cache fits its limit. Call after adding much."""
    from longlook.settings import load_settings  # pydantic is slow to import, and reading frames needs none

    entries = stored()
    excess = sum(entry.bytes for entry in entries) - load_settings().cache_gb * 1e9
    if excess > 0:
        with claims.standing(cache_folder()) as in_use:
            for entry in entries:
                spared = _IDLE_SECONDS if entry.folder in in_use else _RECENT_SECONDS
                if excess > 0 and time.time() - entry.used > spared and _set_aside(entry):
                    excess -= entry.bytes
    _sweep()


def _about(entries: Sequence[Stored], names: Sequence[str]) -> list[Stored]:
    wanted, found = {hashed(name).encode() for name in names}, []
    for entry in entries:
        with suppress(FileNotFoundError):
            if wanted.intersection((entry.folder / ABOUT).read_bytes().split()):
                found.append(entry)
    return found


def _set_aside(entry: Stored) -> bool:
    """In one step, so that a kill never leaves half of an entry to be taken for the whole."""
    try:
        entry.folder.rename(entry.folder.with_name(f".cleared-{uuid.uuid4().hex}"))
    except PermissionError:  # on Windows, a file in it is open
        return False
    except FileNotFoundError:
        pass
    return True


def _sweep() -> None:
    for folder in cache_folder().glob(f"*/.cleared-{_KEY}"):
        shutil.rmtree(folder, ignore_errors=True)
