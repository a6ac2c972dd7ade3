"""From what the user typed to the files on disk."""

import os
import re
from pathlib import Path

from longlook.errors import InputError

VIDEO_SUFFIXES = re.compile(
    r"\.(mp4|m4v|mov|qt|3gp|3g2|mkv|webm|avi|divx|ts|mts|m2ts|m2t|mpg|mpeg|vob|mod|m2v|flv|f4v|wmv|asf"
    r"|ogv|mxf|rm|rmvb|dv|dav|wtv|nut|ivf|y4m|gif|h264|264|h265|265|hevc|mjpeg|mjpg)",
    re.IGNORECASE,
)
SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")


def is_url(text: str) -> bool:
    return bool(re.match(r"https?://", text, re.IGNORECASE))


def locate(source: str | Path) -> Path:
    """The file or folder for a source. A URL is downloaded, once."""
    text = str(source)
    if is_url(text):
        from longlook.video.download import download  # yt-dlp is slow to import

        return download(text)
    if not text or re.match(r"\w\w+://", text):
        raise InputError(f"Cannot open {text!r}. Give a video file, a folder or an http(s) URL.")
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib's fails on a name like ~draft.mp4)
    try:
        path.stat()
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot open {text}: {cause}. Check the path.") from None
    return path


def videos_in(folder: Path) -> list[Path]:
    """In natural order, so that `cam2` comes before `cam10`. Hidden files and subfolders are not read."""
    try:
        paths = [path for path in folder.iterdir() if VIDEO_SUFFIXES.fullmatch(path.suffix)]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from None
    return sorted(
        (path for path in paths if not path.name.startswith(".") and not path.is_dir()), key=natural
    )


def natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
