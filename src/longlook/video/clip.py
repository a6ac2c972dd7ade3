"""Part of a file as a clip. It is encoded anew, so it starts on the exact frame and plays anywhere."""

import heapq
import math
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import ImageOps

from longlook import events
from longlook.times import format_time
from longlook.video.audio import Samples, stereo
from longlook.video.cells import SLACK, Cell, split
from longlook.video.demuxer import Demuxer
from longlook.video.file import DamageError, VideoFile, readable
from longlook.video.frame import Frame

_TICK = Fraction(1, 90000)
_RATE = 48000
_PIXELS_AT_ONCE = 60_000_000
_MATRIX_709 = 1


def write_clip(file: VideoFile, part: Cell, path: Path) -> None:
    options = {"movflags": "+faststart"} if path.suffix.lower() != ".mkv" else {}
    with closing(Demuxer(file.path)) as demuxer, av.open(f"file:{path}", "w", options=options) as output:
        picture = _picture_stream(output, file)
        sound = output.add_stream("aac", _RATE, layout="stereo") if demuxer.sound else None
        tracks = [_encoded_pictures(picture, file, part)]
        if sound:
            tracks.append(_encoded_sound(sound, stereo(demuxer, file, part, _RATE)))
        for packet in heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * packet.time_base):
            output.mux(packet)


def _picture_stream(output: OutputContainer, file: VideoFile) -> av.VideoStream:
    rate = Fraction(file.fps).limit_denominator(1001)
    stream = output.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "20", "bf": "0"})
    codec = stream.codec_context
    codec.width, codec.height = (side + side % 2 for side in (file.width, file.height))
    codec.pix_fmt, codec.time_base = "yuv420p", _TICK
    codec.colorspace, codec.color_range = _MATRIX_709, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    codec.thread_type = "AUTO"
    return stream


def _encoded_pictures(stream: av.VideoStream, file: VideoFile, part: Cell) -> Iterator["av.Packet[Any]"]:
    size, scaler = (stream.codec_context.width, stream.codec_context.height), VideoReformatter()
    task, total = f"Cutting {file.path.name}", part.end - part.start
    last_tick = -1

    def lasting(packets: list["av.Packet[av.VideoStream]"]) -> Iterator["av.Packet[Any]"]:
        for packet in packets:  # the last frame must last to the end, however long it stands still
            ending = packet.pts == last_tick
            packet.duration = max(1, round((total / _TICK - last_tick) if ending else 1 / file.fps / _TICK))
            yield packet

    encoded: list[av.Packet[av.VideoStream]] = []
    for frame in _every_frame(file, part):
        tick = round((frame.time - part.start) / _TICK) if last_tick >= 0 else 0
        if tick <= last_tick:
            continue
        image = frame.image if frame.image.size == size else ImageOps.pad(frame.image, size)
        picture = scaler.reformat(
            av.VideoFrame.from_ndarray(np.asarray(image)),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        picture.pts, picture.time_base, last_tick = tick, _TICK, tick
        yield from lasting(encoded)
        encoded = stream.encode(picture)
        events.progress(task, float(tick * _TICK), total)
    if last_tick < 0:
        raise DamageError(f"{file.path.name} is damaged at {format_time(part.start)}. Choose other times.")
    yield from lasting(encoded + stream.encode(None))
    events.progress(task, total, total)


def _every_frame(file: VideoFile, part: Cell) -> Iterator[Frame]:
    pixels = (part.end - part.start) * file.fps * file.width * file.height
    for piece in split(*part, math.ceil(pixels / _PIXELS_AT_ONCE)):
        later = [time for time in file.reader.times_in(piece) if time > part.start + SLACK]
        times = [part.start, *later] if piece.start == part.start else later
        yield from readable([(file, Cell(time, time)) for time in times], None, keep=False)


def _encoded_sound(stream: av.AudioStream, batches: Iterator[Samples]) -> Iterator["av.Packet[Any]"]:
    written = 0
    for samples in batches:
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), written
            written += frame.samples
            yield from stream.encode(frame)
    yield from stream.encode(None)
