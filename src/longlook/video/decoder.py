"""Decodes chosen packets of a run, which is a keyframe and the packets that follow it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import av
from av.video.reformatter import VideoReformatter
from PIL.Image import Image

from longlook.video.demuxer import Demuxer, Packet
from longlook.video.picture import to_picture

Shown = tuple[float, Image]
"""A picture and the time at which it appears."""

_PROGRESSIVE = (0, 1)  # FFmpeg's field orders "unknown" and "progressive"


@dataclass(frozen=True)
class Damage:
    start: float
    end: float


class Decoder:
    _passed: float
    _drained: bool

    def __init__(self, demuxer: Demuxer, first: Packet, threads: int) -> None:
        stated = demuxer.picture.codec_context
        aspect = demuxer.picture.sample_aspect_ratio
        self._container_aspect = aspect if aspect != stated.sample_aspect_ratio else None
        self._has_fields = stated.field_order not in _PROGRESSIVE
        self._scaler = VideoReformatter()
        self._codec = demuxer.new_codec()
        self._codec.thread_count = threads
        self._codec.thread_type = "AUTO"
        # Only the first packet names the encoder, whose quirks the decoder must know, or holds the palette.
        with suppress(av.FFmpegError):
            self._codec.open()
            self._codec.skip_frame = "ALL"
            self._codec.decode(first.data)
            self._codec.decode(None)
        self._restart(math.nan)

    def close(self) -> None:
        del self._codec

    def quickly(self, run: list[Packet], wanted: set[int], size: int | None, stay: bool) -> dict[int, Shown]:
        """Decode only what the wanted packets depend on. At any sign of trouble, return nothing.

        With `stay`, the decoder is left ready to go on, so that a later part of the run is cheap.
        """
        if run[0].time != self._key_time or min(run[number].time for number in wanted) <= self._passed:
            self._restart(run[0].time)
        needed = (wanted | {number + 1 for number in wanted}) if self._has_fields else wanted  # second fields
        last = max(needed)
        found: dict[int, Shown] = {}
        while len(found) < len(wanted) and not self._drained:
            number = self._fed
            if number < len(run) and (stay or number <= last):
                skip = number < last and number not in needed
                frames = self._feed(run[number], skip)
                if skip:
                    self._passed = max(self._passed, run[number].time)
            else:
                frames = self._drain()
            if frames is None:
                # Packets shown before the keyframe may lean on the run before this one.
                if number >= len(run) or not run[number].time < run[0].time:
                    return self._give_up()
                continue
            for number, frame in _numbered(frames, run):
                self._passed = max(self._passed, run[number].time)
                if frame.is_corrupt and not run[number].time < run[0].time:
                    return self._give_up()
                if number in wanted:
                    found[number] = (run[number].time, self._picture(frame, size))
        # The frames still inside may be ones that the wanted frames were built on.
        if not stay and not self._drained and any(frame.is_corrupt for frame in self._drain() or ()):
            return self._give_up()
        return found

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
            for number, frame in _numbered(frames or [], run):
                if frame.is_corrupt:
                    broken.add(number)
                elif not math.isnan(run[number].time):
                    yield number, frame

    def _restart(self, key_time: float) -> None:
        self._codec.flush_buffers()
        self._key_time = key_time
        self._fed = 0
        self._passed = -math.inf  # the latest frame that was skipped or has come out
        self._drained = False

    def _give_up(self) -> dict[int, Shown]:
        self._restart(math.nan)
        return {}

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

    def _picture(self, frame: av.VideoFrame, size: int | None) -> Image:
        aspect = self._container_aspect or self._codec.sample_aspect_ratio
        return to_picture(frame, aspect, size, self._scaler)


def _numbered(frames: list[av.VideoFrame], run: list[Packet]) -> list[tuple[int, av.VideoFrame]]:
    return [(frame.pts, frame) for frame in frames if frame.pts is not None and 0 <= frame.pts < len(run)]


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
