"""Addresses that open a video at a time."""

import math
import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

_YOUTUBE = re.compile(r"(?:.+\.)?(?:youtube\.com|youtu\.be)")
_VIMEO = re.compile(r"(?:.+\.)?vimeo\.com")


def web_address(source: str | None) -> str | None:
    """`source` if it is on the web, less any user name and password, since reports are passed on."""
    address = re.fullmatch(
        r"(https?://)(?:[^/?#]*@)?([\w.:-]+(?:[/?][^#]*)?)(?:#.*)?", source or "", re.I | re.A
    )
    return address[1] + address[2] if address else None


def seeking(source: str | None, video: str, time: float, beside: Path | None = None) -> str:
    """The page that the video came from, or else its file, with a media fragment.

    A file under the folder `beside`, where the report is saved, gets a relative link that travels with it.
    """
    fragment = f"t={math.ceil(time * 1000) / 1000:.3f}"  # rounded down, it would show the frame before
    if not (address := web_address(source)):
        if beside and Path(video).is_relative_to(beside):
            return f"./{_escaped(Path(video).relative_to(beside).as_posix())}#{fragment}"
        return f"{_file_address(video)}#{fragment}"
    page = urlsplit(address)
    if _YOUTUBE.fullmatch(page.hostname or ""):
        query = [pair for pair in parse_qsl(page.query, errors="replace") if pair[0] != "t"]
        return page._replace(query=urlencode([*query, ("t", f"{int(time)}s")], errors="replace")).geturl()
    return f"{address}#t={int(time)}s" if _VIMEO.fullmatch(page.hostname or "") else f"{address}#{fragment}"


def _file_address(path: str) -> str:
    """By hand, as pathlib knows only the paths of the system that it runs on."""
    if not path.startswith("/"):
        path = path.replace("\\", "/")
    spelled = _escaped(path)
    return f"file:{spelled}" if spelled.startswith("//") else f"file:///{spelled.removeprefix('/')}"


def _escaped(path: str) -> str:
    try:
        return quote(os.fsencode(path), "/:")
    except UnicodeEncodeError:
        return quote(path, "/:", errors="replace")
