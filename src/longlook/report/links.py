"""Addresses that open a video at a time."""

import math
import os
import re
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

_YOUTUBE = re.compile(r"(?:.+\.)?(?:youtube\.com|youtu\.be)")
_VIMEO = re.compile(r"(?:.+\.)?vimeo\.com")


def web_address(source: str | None) -> str | None:
    """`source` if it is on the web, less any user name and password, since reports are passed on."""
    address = re.fullmatch(
        r"(https?://)(?:[^/?#]*@)?([\w.:-]+(?:[/?][^#]*)?)(?:#.*)?", source or "", re.I | re.A
    )
    return address[1] + address[2] if address else None


def seeking(source: str | None, video: str, time: float) -> str:
    """The page that the video came from, or else its file, with a media fragment."""
    fragment = f"t={math.ceil(time * 1000) / 1000:.3f}"  # rounded down, it would show the frame before
    if not (address := web_address(source)):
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
    try:
        spelled = quote(os.fsencode(path), "/:")
    except UnicodeEncodeError:
        spelled = quote(path, "/:", errors="replace")
    return f"file:{spelled}" if spelled.startswith("//") else f"file:///{spelled.removeprefix('/')}"
