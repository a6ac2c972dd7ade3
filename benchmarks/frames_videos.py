"""The videos of the frame benchmark: a short encode, repeated by stream copy."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
from av.filter import Graph

from longlook.cache import replacing

FPS = 30
ENCODERS = {
    "h264": ("libx264", {"preset": "veryfast", "sc_threshold": "0"}),
    "hevc": ("libx265", {"preset": "veryfast", "x265-params": "scenecut=0:log-level=error"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "6"}),
    "av1": ("libsvtav1", {"preset": "10"}),
}


@dataclass(frozen=True)
class Kind:
    seconds: int = 3600
    height: int = 720
    codec: str = "h264"
    key_seconds: int = 5
    container: str = "mp4"

    @property
    def width(self) -> int:
        return round(self.height * 8 / 9) * 2


BASE = Kind()
CELLS = {
    "base": BASE,
    "1min": replace(BASE, seconds=60),
    "10min": replace(BASE, seconds=600),
    "10h": replace(BASE, seconds=36000),
    "480p": replace(BASE, height=480),
    "1080p": replace(BASE, height=1080),
    "4k": replace(BASE, height=2160, seconds=600),
    "hevc": replace(BASE, codec="hevc"),
    "vp9": replace(BASE, codec="vp9", container="webm"),
    "av1": replace(BASE, codec="av1"),
    "key1s": replace(BASE, key_seconds=1),
    "key20s": replace(BASE, key_seconds=20),
}


def video_of(kind: Kind, folder: Path, footage: Path | None) -> Path:
    name = f"{footage.stem if footage else 'pattern'}-{kind.height}p-{kind.codec}-key{kind.key_seconds}s"
    piece, path = folder / f"{name}.mp4", folder / f"{name}-{kind.seconds}s.{kind.container}"
    folder.mkdir(parents=True, exist_ok=True)
    if not piece.exists():
        _encode(kind, footage, piece)
    if not path.exists():
        _repeat(piece, kind, path)
    return path


def _piece_seconds(kind: Kind) -> int:
    return max(10, kind.key_seconds)


def _pictures(kind: Kind, footage: Path | None) -> Iterator[av.VideoFrame]:
    while footage:
        with av.open(footage) as container:
            yield from container.decode(video=0)
    graph = Graph()
    pattern = graph.add("testsrc2", f"size={kind.width}x{kind.height}:rate={FPS}")
    graph.link_nodes(pattern, graph.add("buffersink")).configure()
    while True:
        yield graph.vpull()


def _encode(kind: Kind, footage: Path | None, path: Path) -> None:
    encoder, options = ENCODERS[kind.codec]
    interval = str(kind.key_seconds * FPS)
    with replacing(path) as partial, av.open(partial, "w") as output:
        stream = output.add_stream(encoder, FPS, options={**options, "g": interval, "keyint_min": interval})
        stream.width, stream.height, stream.thread_type = kind.width, kind.height, "AUTO"
        stream.bit_rate = round(1.5e6 * (kind.height / 720) ** 1.5)
        for number, frame in enumerate(
            itertools.islice(_pictures(kind, footage), _piece_seconds(kind) * FPS)
        ):
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, FPS), 0
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def _repeat(piece: Path, kind: Kind, path: Path) -> None:
    with av.open(piece) as source, replacing(path) as partial, av.open(partial, "w") as output:
        template = source.streams.video[0]
        stream = output.add_stream_from_template(template, opaque=True)
        packets = [(bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in source.demux() if p.size]
        for start in range(0, kind.seconds, _piece_seconds(kind)):
            shift = int(start / template.time_base)
            for data, pts, dts, duration, key in packets:
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, template.time_base, key
                packet.pts, packet.dts, packet.duration = pts + shift, dts + shift, duration
                output.mux(packet)
