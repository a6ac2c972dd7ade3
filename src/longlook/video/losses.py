"""Damage that FFmpeg passes over without a word. Unnoticed, it would show as a frozen or smeared picture."""

import math
from pathlib import Path
from typing import Any

import av
import numpy as np

_FRAMING_BYTES = 256
_TS_SYNC, _TS_PACKET_SIZES = 0x47, {188: 0, 192: 4, 204: 0}  # with where the header starts
_MAX_TS_BYTES = 2**24
_ZEROS = bytes(32)


class SkippedBytes:
    """Tells a hole in the file from a still picture, since both leave a gap between timestamps."""

    def __init__(self, path: Path, container_format: str, frame_ticks: float) -> None:
        self.needs_all_streams = container_format in ("matroska", "flv")
        """These pack their data tightly, so bytes that belong to no packet were skipped."""
        self._transport_stream = path if container_format == "mpegts" else None
        self._frame_ticks = frame_ticks
        self._next_byte = math.inf
        self._skipped = False
        self._previous: tuple[int, int] | None = None

    def note(self, data: "av.Packet[Any]") -> None:
        if self.needs_all_streams and data.pos is not None:
            self._skipped |= data.pos > self._next_byte + _FRAMING_BYTES
            start = self._next_byte if data.pos < self._next_byte < math.inf else data.pos  # a shared block
            self._next_byte = start + data.size + sum(side.data_size for side in data.iter_sidedata())

    def before(self, picture: "av.Packet[Any]") -> bool:
        """Whether anything was lost between the previous picture packet and this one."""
        self.note(picture)
        skipped, self._skipped = self._skipped, False
        if self._transport_stream and picture.pos is not None and picture.dts is not None:
            if self._previous and picture.dts - self._previous[0] > 1.5 * self._frame_ticks:
                skipped = not _counts_up(self._transport_stream, self._previous[1], picture.pos)
            self._previous = (picture.dts, picture.pos)
        return skipped


def _counts_up(path: Path, start: int, end: int) -> bool:
    """Whether the counter that a transport stream keeps in each of its packets misses no step."""
    if not 0 < end - start < _MAX_TS_BYTES:
        return True
    for size, header in _TS_PACKET_SIZES.items():
        if (end - start) % size == 0:
            data = np.fromfile(path, np.uint8, end - start + header + 4, offset=start)
            sync, high, low, flags = (data[header + byte :: size].astype(int) for byte in range(4))
            if len(flags) == len(sync) and (sync == _TS_SYNC).all():
                stream = (high & 0x1F) << 8 | low
                counters = flags[(stream == stream[0]) & (flags & 0x10 > 0)]
                return bool((np.diff(counters) % 16 <= 1).all())
    return False


def forbids_zeros(codec: av.VideoCodecContext, first: "av.Packet[Any] | None") -> bool:
    """H.264 and HEVC packed for MP4 or Matroska hold no runs of zeros, yet decoders accept them."""
    packed = codec.name in ("h264", "hevc") and (codec.extradata or b"").startswith(b"\1")
    return packed and first is not None and _ZEROS not in bytes(first)


def is_wiped(data: "av.Packet[Any]", following: "av.Packet[Any] | None") -> bool:
    """Whether a bad disk or an unfinished download left zeros in a packet. Padding at its end is not that."""
    content = bytes(data)
    if following is not None and content.endswith(_ZEROS[:4]) and not any(memoryview(following)[:5]):
        return True
    return _ZEROS in content and _ZEROS in content.rstrip(b"\0")
