"""Decodes chosen packets of a run, which is a keyframe and the packets that follow it."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

import av
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter
from PIL.Image import Image

from longlook.video.demuxer import Demuxer, Packet
from longlook.video.picture import to_picture

Shown = tuple[float, Image]
"""A picture and the time at which it appears."""

_Output = tuple[int, av.VideoFrame | None]
"""A packet's number in its run, and its frame, or None if it could not be decoded."""

_PREDICTED = (PictureType.P, PictureType.B, PictureType.S)
_PROGRESSIVE = (0, 1)  # FFmpeg's field orders "unknown" and "progressive"


@dataclass(frozen=True)
class Damage:
    start: float
    end: float


class Decoder:
    # Where decoding stands in a run, so that a later request can go on from there.
    _key_time: float
    _fed: int
    _drained: bool
    _rooted: bool
    _passed: float
    """Frames up to this time were skipped or are gone."""
    _latest: float
    """The time of the last frame that came out."""
    _ahead: list[_Output]
    """Frames that came out before they were wanted."""

    def __init__(
        self, demuxer: Callable[[], AbstractContextManager[Demuxer]], first: Packet, threads: int
    ) -> None:
        self._demuxer, self._first, self._threads = demuxer, first, threads
        self._scaler = VideoReformatter()
        self._open()
        self._restart(math.nan)

    def _open(self) -> None:
        with self._demuxer() as demuxer:
            stated = demuxer.picture.codec_context
            aspect = demuxer.picture.sample_aspect_ratio
            self._container_aspect = aspect if aspect != stated.sample_aspect_ratio else None
            self._has_fields = stated.field_order not in _PROGRESSIVE
            self._codec = demuxer.new_codec()
        self._codec.thread_count = self._threads
        self._codec.thread_type = "AUTO"
        # Only the first packet names the encoder, whose quirks the decoder must know, or holds the palette.
        with suppress(av.FFmpegError):
            self._codec.open()
            self._codec.skip_frame = "ALL"
            self._codec.decode(self._first.data)
            self._codec.decode(None)
        self._first_colours = _colours(self._codec)

    def close(self) -> None:
        del self._codec

    def quickly(self, run: list[Packet], wanted: set[int], size: int | None, stay: bool) -> dict[int, Shown]:
        """Decode only what the wanted packets depend on. At any sign of trouble, return nothing.

        With `stay`, the decoder is left ready to go on, so that a later part of the run is cheap.
        """
        earliest, latest = (pick(run[number].time for number in wanted) for pick in (min, max))
        if run[0].time != self._key_time or earliest <= self._passed or self._fed > len(run):
            self._restart(run[0].time)
        found: dict[int, Shown] = {}
        ahead: list[_Output] = []
        for number, frame in itertools.chain(self._ahead, self._towards(run, wanted, stay)):
            if frame is None or frame.is_corrupt:
                if run[number].time < run[0].time:
                    continue  # shown before the keyframe, so it may lean on the run before this one
                self._restart(math.nan)
                return {}
            if number in wanted:
                found[number] = (run[number].time, self._picture(frame, size))
            elif stay and run[number].time > latest:
                ahead.append((number, frame))
        self._ahead, self._passed = ahead, latest
        return found

    def _towards(self, run: list[Packet], wanted: set[int], stay: bool) -> Iterator[_Output]:
        """Feed packets until the wanted frames are out, and all that they were built on too."""
        needed = (wanted | {number + 1 for number in wanted}) if self._has_fields else wanted  # second fields
        last, first_kept = max(needed), max(run[number].time for number in wanted) if stay else math.inf
        horizon = max(packet.time for packet in run[: last + 1] if not math.isnan(packet.time))
        while self._latest < horizon and not self._drained:
            fed = min(self._fed, len(run) - 1)
            if self._fed < len(run) and (stay or fed <= last):
                frames = self._feed(run[fed], skip=fed not in needed and not run[fed].time > first_kept)
            else:
                frames = self._drain()
            if frames is None:
                yield fed, None
            for number, frame in self._numbered(frames or [], run):
                self._latest = max(self._latest, run[number].time)
                yield number, frame

    def carefully(self, run: list[Packet], wanted: set[int], size: int | None) -> dict[int, Shown | Damage]:
        """Decode every packet, as a player does. Packets before the first good frame get no result."""
        broken: set[int] = set()
        sources: dict[int, tuple[int, Image]] = {}
        waiting = sorted(wanted, key=lambda number: run[number].time, reverse=True)
        on_screen: tuple[int, av.VideoFrame] | None = None
        for number, frame in self._play(run, broken):
            # A packet that gives no frame, such as a repeat or a second field, leaves the last on screen.
            while waiting and run[waiting[-1]].time < run[number].time:
                passed = waiting.pop()
                if on_screen:
                    sources[passed] = (on_screen[0], self._picture(on_screen[1], size))
            on_screen = (number, frame)
        if on_screen:
            sources |= dict.fromkeys(waiting, (on_screen[0], self._picture(on_screen[1], size)))
        damage = _spread(run, broken)
        return {
            number: damage.get(number) or damage.get(source) or (run[source].time, image)
            for number, (source, image) in sources.items()
        }

    def first_frame(self, run: list[Packet], size: int | None) -> Shown | None:
        """The first good picture of a run, if nothing from its keyframe on is damaged before it."""
        broken: set[int] = set()
        for number, frame in self._play(run, broken):
            return None if number in _spread(run, broken) else (run[number].time, self._picture(frame, size))
        return None

    def _play(self, run: list[Packet], broken: set[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """The run's good frames in the order shown. The numbers of bad packets are added to `broken`."""
        self._restart(math.nan)
        for fed in range(len(run) + 1):
            frames = self._feed(run[fed], skip=False) if fed < len(run) else self._drain()
            if frames is None and fed < len(run):
                broken.add(fed)
            for number, frame in self._numbered(frames or [], run):
                if frame.is_corrupt:
                    broken.add(number)
                elif not math.isnan(run[number].time):
                    yield number, frame

    def _restart(self, key_time: float) -> None:
        # In joined recordings, a part that states no colours would keep those of whichever was decoded last.
        if _colours(self._codec) != self._first_colours:
            self._open()
        self._codec.flush_buffers()
        self._key_time, self._fed, self._drained = key_time, 0, False
        # H.264 can start without a whole picture, and holds its frames back until they are right.
        self._rooted = self._codec.name == "h264"
        self._passed, self._latest, self._ahead = -math.inf, -math.inf, []

    def _feed(self, packet: Packet, skip: bool) -> list[av.VideoFrame] | None:
        """The frames that come out, or None if the packet is missing or bad."""
        self._fed += 1
        if packet.data is None:
            return None
        packet.data.pts = self._fed - 1  # comes back on the frame, whatever the container's stamps are like
        self._codec.skip_frame = "NONREF" if skip else "DEFAULT"
        try:
            return self._codec.decode(packet.data)
        except av.FFmpegError:
            return None

    def _drain(self) -> list[av.VideoFrame] | None:
        self._key_time, self._drained = math.nan, True
        try:
            return self._codec.decode(None)
        except av.FFmpegError:
            return None

    def _numbered(
        self, frames: list[av.VideoFrame], run: list[Packet]
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each frame with its packet's number, less those that a false keyframe left built on nothing."""
        for frame in frames:
            if frame.pts is not None and 0 <= frame.pts < len(run):
                self._rooted |= frame.pict_type not in _PREDICTED
                if self._rooted or not run[frame.pts].time >= run[0].time:
                    yield frame.pts, frame

    def _picture(self, frame: av.VideoFrame, size: int | None) -> Image:
        aspect = self._container_aspect or self._codec.sample_aspect_ratio
        return to_picture(frame, aspect, size, self._scaler)


def _colours(codec: av.VideoCodecContext) -> tuple[int, int, int]:
    return codec.colorspace, codec.color_range, codec.color_trc


def _spread(run: list[Packet], broken: set[int]) -> dict[int, Damage]:
    """A bad packet spoils what is shown from there to the next good keyframe."""
    damage: dict[int, Damage] = {}
    spoiled: list[int] = []
    key_time = -math.inf

    def close(end: float) -> None:
        start = min((run[number].time for number in spoiled if run[number].time >= 0), default=0.0)
        damage.update(dict.fromkeys(spoiled, Damage(start, end)))

    for number, packet in enumerate(run):
        if packet.key and number not in broken:
            close(packet.time)
            spoiled, key_time = [], packet.time
        elif packet.time < key_time:  # shown before its keyframe, so built on the packets before that
            if before := damage.get(number - 1) or damage.get(number - 2):
                damage[number] = before
            elif number in broken:
                damage[number] = Damage(packet.time, key_time)
        elif spoiled or number in broken:
            spoiled.append(number)
    close(math.inf)
    return damage
