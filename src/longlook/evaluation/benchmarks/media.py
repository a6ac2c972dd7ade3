"""Finds a benchmark's videos and subtitles under a folder, however they were unpacked."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from longlook.video.sources import VIDEO_SUFFIXES


class Media:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def video(self, *names: str) -> str:
        """The first name that fits one file, in any container. Failing that, where it was expected."""
        found = (self.file(name) or self._in_other_container(name) for name in names)
        return str(next(filter(None, found), self._folder / names[0]))

    def file(self, name: str) -> Path | None:
        """The file whose path ends like this."""
        return _nearest([path for path in self._like(name) if path.name == PurePosixPath(name).name])

    def _in_other_container(self, name: str) -> Path | None:
        return _nearest([path for path in self._like(name) if VIDEO_SUFFIXES.fullmatch(path.suffix)])

    def _like(self, name: str) -> list[Path]:
        wanted = PurePosixPath(name)
        folders = wanted.parent.parts
        paths = self._by_stem.get(wanted.stem, [])
        return [path for path in paths if not folders or path.parent.parts[-len(folders) :] == folders]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for folder, inside, names in os.walk(self._folder, followlinks=True):
            here = Path(folder).resolve()
            # A link back up would be followed without end.
            inside[:] = [name for name in inside if not here.is_relative_to((here / name).resolve())]
            for name in names:
                paths[Path(name).stem].append(Path(folder, name))
        return paths


def _nearest(paths: list[Path]) -> Path | None:
    """The least deep. Equals in different folders may be different videos, so neither is taken."""
    depth = min((len(path.parts) for path in paths), default=0)
    nearest = sorted(path for path in paths if len(path.parts) == depth)
    return nearest[0] if len({path.parent for path in nearest}) == 1 else None
