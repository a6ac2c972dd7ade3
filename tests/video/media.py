"""Small videos whose frames show their own number, so the right answer needs no trusted decoder."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

WIDTH, HEIGHT, FPS, COUNT, DIGITS = 160, 96, 25, 150, 10
X264 = {"g": "25", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
PATCH = (40, 170, 70)
TONE_RATE = 48000


@cache
def draw(number):
    """The number in binary along the top, a green patch at bottom left, and a texture that drifts."""
    texture = np.random.default_rng(0).integers(70, 150, (HEIGHT // 4, WIDTH // 4), np.uint8)
    grey = np.roll(texture.repeat(4, 0).repeat(4, 1), number, axis=1)
    digits = np.array([int(digit) for digit in f"{number:0{DIGITS}b}"], np.uint8)
    grey[:32] = (30 + 190 * digits).repeat(WIDTH // DIGITS)
    picture = np.dstack([grey] * 3)
    picture[-32:, :32] = PATCH
    return picture


def number_in(image):
    assert abs(image.width / image.height - WIDTH / HEIGHT) < 0.05, f"{image.size} has the wrong shape"
    red, green, _ = patch_in(image)
    assert green > red + 40, "not upright"
    row = np.asarray(image.resize((WIDTH, HEIGHT)))[16, 8::16, 1]
    return int("".join("01"[int(level > 125)] for level in row), 2)


def patch_in(image):
    return image.getpixel((image.width // 10, image.height * 5 // 6))


def write(
    path,
    codec="libx264",
    options=None,
    *,
    numbers=range(COUNT),
    delay=0.0,
    pixels="yuv420p",
    paint=draw,
    sound=None,
    sound_codec="aac",
    muxer=None,
    muxing=None,
    prepare=lambda stream: None,
    **conversion,
):
    """Frame n appears at n / FPS + delay. `sound` is the seconds of silence with a beep from 3 to 3.5."""
    with av.open(f"file:{path}", "w", muxer, container_options=muxing or {}) as output:
        stream = output.add_stream(codec, FPS, options=X264 if options is None else options)
        stream.codec_context.height, stream.codec_context.width = paint(0).shape[:2]
        stream.codec_context.pix_fmt = pixels
        prepare(stream)
        packets = _beep(output.add_stream(sound_codec, TONE_RATE, layout="mono"), sound) if sound else []
        for number in numbers:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(paint(number)))
            frame = frame.reformat(format=pixels, threads=1, **conversion)
            frame.pts, frame.time_base = number + round(delay * FPS), Fraction(1, FPS)
            packets += stream.encode(frame)
        packets += stream.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _beep(stream, seconds):
    clock = np.arange(round(seconds * TONE_RATE)) / TONE_RATE
    wave = 0.5 * np.sin(2 * np.pi * 440 * clock) * ((clock >= 3) & (clock < 3.5))
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = TONE_RATE, 0, Fraction(1, TONE_RATE)
    return stream.encode(frame) + stream.encode(None)


def write_sound(path, seconds=6):
    with av.open(path, "w") as output:
        output.mux(_beep(output.add_stream("aac", TONE_RATE, layout="mono"), seconds))
    return path


def sound_of(path):
    """When the sound is loud, as (first, last) in seconds from the start of the file."""
    loud = []
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            places = np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.15)
            loud += list(frame.time + places / frame.sample_rate)
    return min(loud), max(loud)


def byte_of(path, seconds):
    """Where the picture's data for about that time is."""
    with av.open(path) as container:
        start = container.streams.video[0].start_time or 0
        packets = (packet for packet in container.demux(video=0) if packet.pos is not None)
        return next(p.pos for p in packets if (p.pts - start) * p.time_base >= seconds)


def wipe(path, start, end):
    """Overwrite the data between two times with zeros, as a bad disk does."""
    data, first, last = bytearray(path.read_bytes()), byte_of(path, start) + 20, byte_of(path, end)
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
    return path
