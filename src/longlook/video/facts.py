"""What opening a file tells: its facts, and its layout for the reader."""

import itertools
from typing import NamedTuple

import av

from longlook.errors import InputError
from longlook.video.container import stated_start
from longlook.video.demuxer import Demuxer, Packet
from longlook.video.layout import Layout, read_index
from longlook.video.limits import check_duration
from longlook.video.scan import scan
from longlook.video.version import Version


class Facts(NamedTuple):
    """Plain values, so that they can be kept in the cache. A change needs a new version in `folder.py`."""

    duration: float
    promised_duration: float
    """By the header, or 0 if the format has none."""
    fps: float
    coded_width: int
    coded_height: int
    has_sound: bool
    has_subtitle_track: bool
    start: str | None
    """The wall time in ISO 8601, where the recording states it."""


def examine(demuxer: Demuxer, version: Version) -> tuple[Facts, Layout, Packet]:
    """Of a file that was just opened. The packet is its first picture."""
    path, promised = demuxer.path, _promised_duration(demuxer)
    opening = list(itertools.islice(demuxer.packets(), 16 if demuxer.reorder_depth else 2))
    if not opening:
        raise InputError(f"{path} has no frame that can be read. Copy or download it again.")
    layout = read_index(demuxer, opening) or scan(demuxer, version.fingerprint)
    if not layout.entries or (len(opening) == 1 and layout.duration < 1):
        raise InputError(f"{path} is a still picture. Give a video file, a folder or a URL.")
    duration = round(layout.duration, 6)
    check_duration(path, duration)
    start, codec = stated_start(demuxer.container, duration), demuxer.picture.codec_context
    facts = Facts(
        duration=duration,
        promised_duration=promised,
        fps=float(demuxer.picture.average_rate or 1 / demuxer.frame_seconds),
        coded_width=codec.width,
        coded_height=codec.height,
        has_sound=demuxer.sound is not None,
        has_subtitle_track=bool(demuxer.container.streams.subtitles),
        start=start.isoformat() if start else None,
    )
    return facts, layout, opening[0]


def _promised_duration(demuxer: Demuxer) -> float:
    if demuxer.times_may_jump:  # FFmpeg only guesses it, from the first and the last timestamp
        return 0.0
    whole_file = (demuxer.container.duration or 0) / av.time_base
    seconds = (demuxer.picture.duration or 0) * demuxer.tick or whole_file
    return seconds - demuxer.origin if demuxer.format == "matroska" else seconds  # it states when it ends
