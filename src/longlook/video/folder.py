"""What the files of one folder share: which may be read, their subtitles, and what is known of them."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from longlook import cache, events
from longlook.video.sources import SUBTITLE_SUFFIXES, natural
from longlook.video.version import Version

Permit = Callable[[Path], bool]
"""Whether a file that was found, rather than named, may be read."""

_FORMAT_VERSION = 1


def anywhere(_: Path) -> bool:
    return True


class Folder:
    def __init__(self, path: Path, permit: Permit = anywhere, *, remember: bool = False) -> None:
        """`remember` pays when all of its files are opened, as each takes some milliseconds."""
        self._path, self._permit = path, permit
        self._memory: Path | None = None
        if remember:
            with suppress(OSError):  # a cache that cannot be written only costs time
                self._memory = cache.entry("folders", _FORMAT_VERSION, str(path))

    def permitted(self, paths: list[Path]) -> list[Path]:
        kept = [path for path in paths if self._permit(path)]
        for path in sorted(set(paths) - set(kept)):
            events.notice(f"{path.name} is left out, since it links to a file outside the folders given.")
        return kept

    def subtitles_of(self, video: Path) -> list[Path]:
        """Such as `talk.srt` and `talk.en.vtt` for `talk.mp4`, but not `talk.2.srt`, which is another's."""
        stem, name = _folded(video.stem), _folded(video.name)
        own = re.compile(rf"({re.escape(stem)}|{re.escape(name)})(\.[a-z][\w-]*){{0,2}}")
        found = (path for other, path in self._subtitles if own.fullmatch(other))
        return self.permitted(sorted(found, key=natural))

    def recall(self, file: Version, topic: str, find: Callable[[], Any]) -> Any:
        """What `find` gives, as JSON holds it. It is called only if that is not yet known of the file."""
        if self._memory is None:
            return find()
        path = self._memory / f"{file.tag}.{topic}.json"
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        found = find()
        with suppress(OSError), cache.replacing(path) as partial:
            partial.write_text(json.dumps(found))
        return found

    def forget_all_but(self, files: Iterable[Version]) -> None:
        """A recorder replaces its files for years on end."""
        tags = {file.tag for file in files}
        for path in self._memory.glob("[!.]*.json") if self._memory else ():
            if path.name.partition(".")[0] not in tags:
                with suppress(OSError):
                    path.unlink()

    @cached_property
    def _subtitles(self) -> list[tuple[str, Path]]:
        """Each with its folded stem."""
        try:
            names = os.listdir(self._path)  # noqa: PTH208 (a Path for each name is slow in a large folder)
        except OSError:
            return []
        paths = (self._path / name for name in names if name.lower().endswith(SUBTITLE_SUFFIXES))
        return [(_folded(path.stem), path) for path in paths]


def subtitles_beside(video: Path) -> list[Path]:
    return Folder(video.parent).subtitles_of(video)


def _folded(name: str) -> str:
    """Windows and macOS open a file by a name whose case, or way of writing accents, is not its own."""
    return unicodedata.normalize("NFC", name.casefold())
