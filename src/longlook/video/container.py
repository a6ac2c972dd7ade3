"""Opens a media file safely, and finds its picture and its sound."""

import itertools
import math
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from longlook.errors import InputError
from longlook.video.edits import cut_nothing, single_edits

# Only formats that hold their own data. Playlists and concat scripts name other files and hosts.
_VIDEO = "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,rm,nut,wtv,dv,dhav,ivf,yuv4mpegpipe,gif,apng"
_BARE_VIDEO = "h261,h263,h264,hevc,vvc,vc1,av1,obu,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe"
_NAMED_IN_ERRORS = "mp3,wav,flac,aac,ac3,aiff,image2,png_pipe,webp_pipe,bmp_pipe,tiff_pipe"
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": f"{_VIDEO},{_BARE_VIDEO},{_NAMED_IN_ERRORS}",
    "pattern_type": "none",  # a %d in a picture's name is not a pattern
    "merge_pmt_versions": "1",  # a broadcast that renumbers its streams is still one video
    "fflags": "+sortdts",  # AVI then follows its index, so damage does not shift all later times
}
_CURE = "Give a video file, a folder or a URL."
_PACKETS_TO_COMPARE = 300


def check_readable(path: Path) -> None:
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file. {_CURE}")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty. Copy or download it again.")
    except PermissionError:  # on Windows, also a file that a recorder keeps to itself
        raise InputError(f"{path} may not be read. Check its permissions, or close what uses it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the disk.") from None


def open_container(path: Path) -> InputContainer:
    check_readable(path)
    try:
        if edits := single_edits(path):
            container = _open(path, advanced_editlist="0")
            if cut_nothing(edits, container):
                return container
            container.close()
        return _open(path)
    except (av.FFmpegError, OSError, UnicodeError):
        raise InputError(f"{path} is not a video, or its header is missing. {_CURE}") from None


def _open(path: Path, **options: str) -> InputContainer:
    # As `container_options`, PyAV 19 would warn of each one that is meant for another format.
    opened = partial(av.open, f"file:{path}", "r", options=_OPTIONS | options)
    try:
        return opened()
    except UnicodeDecodeError:  # PyAV 18 must be told to bear tags that are not UTF-8; 19 has no such option
        return opened(metadata_errors="replace")


def main_picture(path: Path, container: InputContainer) -> av.VideoStream:
    """The stream that a player would show."""
    streams = [
        stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition
    ]
    if not streams:
        content = "sound but no picture" if container.streams.audio else "no picture"
        raise InputError(f"{path} has {content}. {_CURE}")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise InputError(f"{path} is in a codec that cannot be decoded. Convert it to H.264 first.")
    packets: Counter[int] = Counter()
    if len(streams) > 1:
        with suppress(av.FFmpegError), open_container(path) as probe:
            first = itertools.islice(probe.demux(), _PACKETS_TO_COMPARE)
            packets.update(packet.stream_index for packet in first if packet.size)

    def rank(stream: av.VideoStream) -> tuple[bool, float]:
        """Moving before still, then the first that is marked as the default, or else the largest."""
        marked = Disposition.default in stream.disposition
        codec = stream.codec_context
        return packets[stream.index] > 1, math.inf if marked else codec.width * codec.height

    return max(streams, key=rank)


def start_time(path: Path, container: InputContainer, picture: av.VideoStream) -> float:
    """The timestamp, in seconds, at which a player's clock reads zero."""
    stated = math.inf if container.start_time is None else container.start_time / av.time_base
    # At a frame a second, FFmpeg stops probing Matroska before it has noted when the picture starts.
    if stated > 0 and container.format.name.startswith("matroska"):
        with suppress(av.FFmpegError), open_container(path) as probe:
            first = next(probe.demux(probe.streams[picture.index]))
            if first.pts is not None:
                stated = min(stated, first.pts * float(first.time_base))
    return stated if math.isfinite(stated) else 0.0


def main_sound(container: InputContainer) -> av.AudioStream | None:
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return max(streams, key=lambda stream: Disposition.default in stream.disposition, default=None)


def stated_start(container: InputContainer, duration: float) -> datetime | None:
    """The wall time at which the recording says that it began."""
    tags = {name.lower(): value for name, value in container.metadata.items()}
    for name in ("com.apple.quicktime.creationdate", "creation_time"):  # Apple's has the local zone
        with suppress(KeyError, ValueError):
            start = datetime.fromisoformat(tags[name].partition(";")[0])  # FFmpeg 9 joins repeated tags
            if 1971 < start.year < 3000:  # a clock that was never set starts in 1904 or 1970
                if "com.android.version" in tags:  # Android writes the time at which it stopped
                    start -= timedelta(seconds=duration)
                return start if start.tzinfo else start.replace(tzinfo=UTC)
    return None
