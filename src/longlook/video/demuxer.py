"""A file's packets, still compressed, with the times that the container gives them."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.format import Flags
from av.packet import PacketSideData
from av.stream import Discard

from longlook.errors import InputError
from longlook.video.container import main_picture, main_sound, open_container, start_time
from longlook.video.limits import check_size
from longlook.video.losses import SkippedBytes

_MAX_READ_ERRORS = 100
_STUB_BYTES = 8  # DivX and Xvid follow a keyframe with an empty packet that claims to be one too


@dataclass(slots=True)
class Packet:
    data: "av.Packet[Any] | None"
    """None stands for data that is missing from the file."""
    time: float
    """When it is shown, in seconds. NaN if it never is, or if the container does not say."""
    key: bool = False
    sound: bool = False
    after_loss: bool = False
    """Bytes before it were unreadable, so a gap in time here is damage and not a still picture."""


class Demuxer:
    """One open file. Only one thread at a time may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()

    def _open(self) -> None:
        self.container = open_container(self.path)
        try:
            self.picture = main_picture(self.path, self.container)
            codec = self.picture.codec_context
            check_size(self.path, codec.width, codec.height)
        except InputError:
            self.close()
            raise
        self.sound = main_sound(self.container)
        self.format = self.container.format.name.partition(",")[0]
        self.times_may_jump = bool(self.container.format.flags & Flags.ts_discont.value)  # type: ignore[operator]
        self.origin = start_time(self.path, self.container, self.picture)
        self.tick = float(self.picture.time_base or 0)
        self._sound_tick = float(self.sound.time_base or 0) if self.sound else 0.0
        self.frame_seconds = 1 / float(self.picture.guessed_rate or self.picture.average_rate or 25)
        self.reorder_depth = codec.reorder_depth
        self.at_start = True
        self._codec_settings: PacketSideData | None = None

    def close(self) -> None:
        self.container.close()

    def rewind(self) -> None:
        """Reopen the file, which is the one way back to its first packet that works for every format."""
        if not self.at_start:
            self.close()
            self._open()

    def seek(self, target: int, *, to_byte: bool = False) -> bool:
        """Go to a timestamp of the picture stream, or to a byte. False if the format refuses."""
        self.at_start = False
        try:
            self.container.seek(target, stream=self.picture, unsupported_byte_offset=to_byte)
        except av.FFmpegError:
            return False
        return True

    def new_codec(self) -> av.VideoCodecContext:
        """A decoder of its own for the picture stream, so that many can share one open file."""
        # A stream template is PyAV's only way to copy all codec parameters, rotation among them.
        with av.open(io.BytesIO(), "w", "null") as nowhere:
            codec = nowhere.add_stream_from_template(self.picture, opaque=True).codec_context
        with suppress(UnicodeError):  # only tags that are letters mean anything to a decoder
            codec.codec_tag = self.picture.codec_context.codec_tag
        return codec

    def packets(self, *, sound: bool = False) -> Iterator[Packet]:
        """From here to the end, in the file's order."""
        picture, audio = self.picture.index, self.sound.index if sound and self.sound else None
        skipped = SkippedBytes(self.path, self.format, self.frame_seconds / self.tick)
        for stream in self.container.streams:
            needed = skipped.needs_all_streams or stream.index in (picture, audio)
            stream.discard = Discard.default if needed else Discard.all
        position = 0
        for data in self._read():
            if data.stream_index == picture:
                if self.times_may_jump and data.pos is not None:
                    if data.pos < position:
                        continue  # what is left of a renumbered stream comes out at the end of the file
                    position = data.pos
                if key := data.is_keyframe and data.size > _STUB_BYTES:
                    self._repeat_codec_settings(data)
                yield Packet(data, self._time(data, self.tick), key, after_loss=skipped.before(data))
            else:
                skipped.note(data)
                if data.stream_index == audio:
                    yield Packet(data, self._time(data, self._sound_tick), sound=True)

    def length(self, packet: Packet) -> float:
        """How many seconds a packet lasts."""
        data = packet.data
        if data is not None and data.duration:
            return data.duration * (self._sound_tick if packet.sound else self.tick)
        return 0.0 if packet.sound else self.frame_seconds

    def _time(self, data: "av.Packet[Any]", tick: float) -> float:
        return math.nan if data.pts is None or data.is_discard else data.pts * tick - self.origin

    def _read(self) -> Iterator["av.Packet[Any]"]:
        self.at_start = False
        for _ in range(_MAX_READ_ERRORS):  # most formats find their feet again after an error
            try:
                yield from (data for data in self.container.demux() if data.size)
            except av.FFmpegError:
                continue
            except IndexError:  # how PyAV ends a file in which a stream appeared midway
                pass
            return

    def _repeat_codec_settings(self, key: "av.Packet[Any]") -> None:
        """FFmpeg announces new settings once, but each of our decoders has to hear of them."""
        if key.has_sidedata("new_extradata"):
            self._codec_settings = key.get_sidedata("new_extradata")
        elif self._codec_settings:
            key.set_sidedata(self._codec_settings)
