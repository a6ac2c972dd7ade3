"""Where longlook keeps things. `LONGLOOK_HOME` moves all of it into one folder."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return _under_home("cache") or platformdirs.user_cache_path("longlook", appauthor=False)


def runs_folder() -> Path:
    return _under_home("runs") or platformdirs.user_data_path("longlook", appauthor=False) / "runs"


def config_file() -> Path:
    folder = _under_home("") or platformdirs.user_config_path("longlook", appauthor=False)
    return folder / "config.toml"


def unused(path: Path) -> Path:
    """`path`, or else the first of `name-2`, `name-3`... that would overwrite nothing."""
    copies = (path.with_stem(f"{path.stem}-{copy}") for copy in itertools.count(2))
    return next(name for name in itertools.chain([path], copies) if not name.exists())


def bytes_in(folder: Path) -> int:
    """Links are not followed, and what is deleted meanwhile counts as nothing."""
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                inner = entry.is_dir(follow_symlinks=False)
                total += bytes_in(Path(entry)) if inner else entry.stat(follow_symlinks=False).st_size
    return total


def _under_home(name: str) -> Path | None:
    home = os.environ.get("LONGLOOK_HOME")
    return Path(home).expanduser().absolute() / name if home else None
