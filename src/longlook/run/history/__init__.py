"""Past runs: list, load and delete them."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from longlook.errors import InputError
from longlook.paths import runs_folder
from longlook.run.history.stored import ID, TRACE, StoredRun, Summary, read, summarise

__all__ = ["StoredRun", "Summary", "delete", "folders", "load", "locate", "older_than", "summaries"]

_QUIET_SECONDS = 3600  # a run with no end that wrote since then may still be going


def folders() -> list[Path]:
    """Newest first. Whatever else is kept among them is not longlook's, and is left out."""
    dated = []
    with suppress(FileNotFoundError), os.scandir(runs_folder()) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # deleted meanwhile
                if (name := ID.fullmatch(entry.name)) and entry.is_dir(follow_symlinks=False):
                    dated.append((name[1], entry.stat().st_mtime_ns, entry.path))
    return [Path(path) for *_, path in sorted(dated, reverse=True)]


def summaries() -> Iterator[Summary]:
    """Newest first. Each is read when it is reached, so the first few are quick however many there are."""
    return map(summarise, folders())


def locate(run: str) -> Path:
    """The folder of a stored run: by its id, by the six characters that end it, or "last"."""
    stored = folders()
    found = stored[:1] if run == "last" else [each for each in stored if run in (each.name, each.name[-6:])]
    if len(found) > 1:
        raise InputError(f"{len(found)} runs end in {run}. Give a whole id, such as {found[0].name}.")
    if not found:
        raise InputError(f"There is no run {run!r} in {runs_folder()}. List them with: longlook runs")
    return found[0]


def load(run: str | Path) -> StoredRun:
    """A run as `locate` names it, or the run in a folder, wherever that now is."""
    return read(Path(run).absolute() if isinstance(run, Path) or Path(run, TRACE).is_file() else locate(run))


def older_than(seconds: float) -> list[Path]:
    """The runs that last wrote longer ago than this."""
    old = []
    for folder in folders():
        with suppress(FileNotFoundError):
            trace = folder / TRACE
            age = time.time() - (trace if trace.exists() else folder).stat().st_mtime
            if age >= seconds and (age > _QUIET_SECONDS or summarise(folder).end):
                old.append(folder)
    return old


def delete(run: str | Path) -> None:
    """A run as `locate` names it, or its folder. Nothing but a stored run is ever deleted."""
    folder = run if isinstance(run, Path) else locate(run)
    if folder.parent != runs_folder() or not ID.fullmatch(folder.name):
        raise InputError(f"{folder} is not a run in {runs_folder()}. List them with: longlook runs")
    with suppress(FileNotFoundError):  # another process was quicker
        shutil.rmtree(folder)
