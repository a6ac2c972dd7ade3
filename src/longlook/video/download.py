"""Fetches a URL once through yt-dlp, with its subtitles, into the cache."""

import heapq
import logging
import math
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av
from av.stream import Stream
from filelock import FileLock
from yt_dlp import YoutubeDL
from yt_dlp.utils import YoutubeDLError, sanitize_filename

from longlook import cache, events
from longlook.errors import InputError, LonglookError
from longlook.paths import bytes_in
from longlook.video.container import main_picture, open_container

_FORMAT_VERSION = 1
_MAX_NAME_BYTES = 120
_NOISE = re.compile(  # what yt-dlp puts around a cause
    r"^ERROR: \s*(\[download\] Got error: |\[[\w:]+\] (\S+: )?)?|Unable to download webpage: "
    r"| \(caused by .*|; please report .*|\. Giving up .*"
)
_log = logging.getLogger(__name__)

Info = dict[str, Any]


def download(url: str) -> Path:
    folder = cache.entry("downloads", _FORMAT_VERSION, url)
    finished = folder / ".finished"
    with FileLock(folder / ".lock"):
        if finished.exists() and (path := folder / finished.read_text("utf-8")).is_file():
            return path
        try:
            path = _fetch(url, folder)
        except (YoutubeDLError, OSError) as error:
            raise InputError(f"Cannot download {url}: {_cause(error)}. {_cure(error)}") from None
        finished.write_text(path.name, "utf-8")
    cache.trim()
    return path


def _cause(error: Exception) -> str:
    return _NOISE.sub("", str(error).partition("\n")[0]).rstrip(".")


def _cure(error: Exception) -> str:
    if re.search(r"HTTP Error 40[13]|Unsupported URL|sign.?in|log.?in", _cause(error), re.IGNORECASE):
        return "If it needs a login, save the video in a browser and give that file. If not, update yt-dlp."
    return "Check the address and the network, or update yt-dlp."


def _fetch(url: str, folder: Path) -> Path:
    info = _describe(url)
    name = sanitize_filename(info.get("title") or "").encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    stem = name.strip(". ") or "video"
    parts = []
    with YoutubeDL(_options()) as fetcher:
        # yt-dlp would need an FFmpeg program to join picture and sound, so they are fetched apart.
        for number, chosen in enumerate(info.get("requested_formats") or [info]):
            parts.append(folder / f".part{number}.{sanitize_filename(chosen['ext'])}")
            _get_through_drops(fetcher, {**info, "requested_formats": None, **chosen}, parts[-1], url)
        for language, track in _subtitles(info).items():
            path = folder / sanitize_filename(f"{stem}.{language}.{track['ext']}")
            try:
                _get(fetcher, {"http_headers": info.get("http_headers"), **track}, path)
            except YoutubeDLError:
                events.notice(f"The {language} subtitles of {url} could not be downloaded.")
    try:
        with open_container(parts[0]) as container:
            main_picture(parts[0], container)
    except InputError:
        parts[0].unlink()
        raise InputError(f"{url} does not lead to a video. Check the address.") from None
    if len(parts) == 1:
        return parts[0].replace(folder / (stem + parts[0].suffix))
    return _join(parts, folder / f"{stem}.mkv")


def _describe(url: str) -> Info:
    with YoutubeDL(_options()) as fetcher:
        info: Info = fetcher.extract_info(url, download=False)
    if "entries" in info:
        if len(info["entries"]) != 1:
            raise InputError(f"{url} is a playlist. Give the address of one video.")
        info = info["entries"][0]
    if info.get("is_live"):
        raise InputError(f"{url} is still live. Try again when it has ended.")
    return info


def _options() -> Info:
    return {
        "format": "bestvideo*+bestaudio/best",
        "format_sort": ["res:1080", "vcodec:h264"],  # enough to read small print, and the quickest to decode
        "noplaylist": True,
        "playlist_items": "1:2",
        "skip_unavailable_fragments": False,
        "socket_timeout": 30,
        "retries": 3,
        "fragment_retries": 3,
        "cachedir": False,
        "color": "never",
        "noprogress": True,
        "logger": _Quiet(),
        "progress_hooks": [_report],
    }


def _get(fetcher: YoutubeDL, source: Info, path: Path) -> None:
    """An interrupted download resumes, and a finished one is not repeated."""
    if source.get("data") is not None:
        path.write_text(source["data"], "utf-8")
    elif not fetcher.dl(str(path), source)[0]:
        raise YoutubeDLError("the transfer failed")


def _get_through_drops(fetcher: YoutubeDL, source: Info, path: Path, url: str) -> None:
    """Try again for as long as each try gets further."""
    reached = bytes_in(path.parent)
    while True:
        try:
            return _get(fetcher, source, path)
        except YoutubeDLError as error:
            if "HTTP Error 4" in str(error):  # a refusal, which trying again does not cure
                raise
            before, reached = reached, bytes_in(path.parent)
            if reached <= before:
                raise LonglookError(
                    f"The download of {url} broke off: {_cause(error)}. Run the command again to go on."
                ) from None


def _subtitles(info: Info) -> dict[str, Info]:
    """Those that people wrote, and automatic captions in the spoken language, but no machine translations."""
    offered = {
        language.removesuffix("-orig"): tracks
        for language, tracks in (info.get("automatic_captions") or {}).items()
        if language.endswith("-orig") or language == info.get("language")
    } | (info.get("subtitles") or {})
    return {
        language: track
        for language, tracks in offered.items()
        for track in tracks
        if track.get("ext") in ("vtt", "srt", "ass")
    }


def _join(parts: list[Path], path: Path) -> Path:
    """Copy the picture of the first part and the sound of the second into one file."""

    def copied(source: Stream, target: Stream) -> Iterator["av.Packet[Stream]"]:
        for packet in source.container.demux(source):  # type: ignore[attr-defined]
            if packet.size:
                packet.stream = target
                yield packet

    with cache.replacing(path) as partial, ExitStack() as stack:
        picture, sound = (stack.enter_context(open_container(part)) for part in parts)
        output = stack.enter_context(av.open(f"file:{partial}", "w"))
        sources = [picture.streams.video[0], *sound.streams.audio[:1]]
        tracks = [copied(source, output.add_stream_from_template(source, opaque=True)) for source in sources]
        for packet in heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * packet.time_base):
            output.mux(packet)
    for part in parts:
        part.unlink()
    return path


def _report(state: Info) -> None:
    size = state.get("total_bytes")
    if total := size or state.get("total_bytes_estimate"):
        task = f"Downloading {math.ceil(size / 1e6):,} MB" if size else "Downloading"
        events.progress(task, state.get("downloaded_bytes") or 0, total)


class _Quiet:
    """yt-dlp prints each error before it raises it, and users should read it once."""

    debug = info = warning = error = staticmethod(_log.debug)
