"""The videos that a server may read, by name. Names come from its clients, so none is trusted."""

import os
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from longlook import events
from longlook.errors import InputError
from longlook.video import Video
from longlook.video.folder import subtitles_beside
from longlook.video.sources import SUBTITLE_SUFFIXES, VIDEO_SUFFIXES, is_url, locate, natural, videos_in

_MAX_OPEN = 8
_MAX_NAMES = 2000
_MAX_LISTING_SECONDS = 2
_DEPENDENCIES = ("node_modules", "site-packages", "__pycache__")
_ALSO_SOURCE_CODE = (".ts", ".mts", ".mod")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    stamp: object = None
    video: Video | None = None

    def close(self) -> None:
        """Whoever still holds the video can go on reading it."""
        if self.video:
            self.video.close()


class Shelf:
    """Reads only under `roots`, which are folders or files. Any number of threads may share one.

    A name starts with its root's own, as in `trips/rome.mp4`. One that ends in `/` is a folder of videos.
    """

    def __init__(self, roots: Sequence[Path], urls: bool = False) -> None:
        self.urls = urls
        self.roots: dict[str, Path] = {}
        for root in dict.fromkeys(_absolute(locate(root)) for root in roots):
            label, copy = root.name or "root", 1
            while label in self.roots:
                copy += 1
                label = f"{root.stem}-{copy}{root.suffix}"
            self.roots[label] = root
        self._real = [root.resolve() for root in self.roots.values()]
        self._files = [root for root in self.roots.values() if not root.is_dir()]
        self._slots: OrderedDict[Path, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def names(self, under: str | None = None) -> list[str]:
        """All videos, or those `under` a folder. If there are too many, a notice says so."""
        tops = self.roots if under is None else {under.rstrip("/"): self._path(under)}
        deadline = time.monotonic() + _MAX_LISTING_SECONDS
        names: list[str] = []
        for name in self._walk(tops):
            if len(names) == _MAX_NAMES or time.monotonic() > deadline:
                events.notice("There are too many files to list them all. The others still open by name.")
                break
            names += [name] if name else []
        return sorted(names, key=lambda name: [natural(Path(part)) for part in name.split("/")])

    def open(self, name: str) -> Video:
        """By a listed name, a path from a root, an absolute path or, with `urls`, a URL."""
        if is_url(name) and not self.urls:
            raise InputError("URLs are not fetched. Start longlook with --urls to allow that.")
        path = locate(name if is_url(name) else self._path(name))
        with self._lock:
            slot = self._slots.setdefault(path, _Slot())
            self._slots.move_to_end(path)
        try:
            with slot.lock:  # a second client waits for the first, but other videos do not
                if (stamp := _stamp(path)) != slot.stamp or not slot.video:
                    slot.close()
                    slot.video = Video(name) if is_url(name) else Video(path, permit=self._permits)
                    slot.stamp = stamp
                return slot.video
        finally:
            with self._lock:
                if not slot.video:
                    self._slots.pop(path, None)
                while len(self._slots) > _MAX_OPEN:
                    self._slots.popitem(last=False)[1].close()

    def _path(self, name: str) -> Path:
        """What is outside is refused in the same words, whether it exists or not."""
        label, _, rest = name.partition("/")
        labelled = [self.roots[label] / rest] if label in self.roots else []
        typed = os.path.expanduser(name)  # noqa: PTH111 (as in `locate`)
        paths = labelled or [root / typed for root in self.roots.values()]
        normal = (Path(os.path.normpath(path)) for path in paths)
        is_path = name and "://" not in name and "\0" not in name
        inside = [path for path in normal if is_path and self._permits(path)]
        if not inside:
            roots = ", ".join(map(str, self.roots.values()))
            raise InputError(f"{name!r} is not under {roots}. To read it, start longlook with its folder.")
        if not (found := next(filter(os.path.exists, inside), None)):
            raise InputError(f"There is no {name!r}. Choose a name from the list of videos.")
        return found

    def _permits(self, path: Path) -> bool:
        """A root that is one file brings the subtitles beside it."""
        if all(path.drive.lower() != root.drive.lower() for root in (*self._real, *self.roots.values())):
            return False  # on Windows, merely resolving \\host\share contacts the host
        try:
            real = Path(os.path.realpath(path, strict=path.exists()))
        except (OSError, ValueError):
            return False
        return any(real.is_relative_to(root) for root in self._real) or any(
            real in subtitles_beside(file) for file in self._files if file.parent == real.parent
        )

    def _walk(self, tops: dict[str, Path]) -> Iterator[str]:
        """The shallowest names first, and an empty one for each step that finds none."""
        yield from (name for name, path in tops.items() if not path.is_dir())
        folders = deque((name, path) for name, path in tops.items() if path.is_dir())
        while folders:
            name, folder = folders.popleft()
            videos = 0
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    yield ""
                    if entry.name.startswith(".") or entry.name in _DEPENDENCIES:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((f"{name}/{entry.name}", Path(entry)))
                    elif self._is_video(Path(entry)):
                        yield f"{name}/{entry.name}"
                        if (videos := videos + 1) == 2:
                            yield f"{name}/"

    def _is_video(self, path: Path) -> bool:
        with suppress(OSError):
            if VIDEO_SUFFIXES.fullmatch(path.suffix) and self._permits(path) and path.is_file():
                if path.suffix.lower() not in _ALSO_SOURCE_CODE:
                    return True
                with path.open("rb") as file:
                    return b"\0" in file.read(4096)
        return False


def _absolute(root: Path) -> Path:
    """A link to a video keeps its own name, which its subtitles share."""
    return root.resolve() if root.is_dir() else root.parent.resolve() / root.name


def _stamp(path: Path) -> list[object]:
    """Changes when a video or its subtitles are added, removed, replaced or written to."""
    if path.is_dir():
        files = videos_in(path)
        files += sorted(file for file in path.iterdir() if file.suffix.lower() in SUBTITLE_SUFFIXES)
    else:
        files = [path, *subtitles_beside(path)]
    stamp: list[object] = []
    for file in files:
        with suppress(OSError):
            state = file.stat()
            stamp.append((file, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return stamp
