"""Long videos drawn from nothing, whose answers are known: a still camera, and things that pass it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from longlook import events
from longlook.cache import replacing
from longlook.times import format_time

WIDTH, HEIGHT = 640, 360
Canvas = ImageDraw.ImageDraw
Shape = Callable[[Canvas, float, str], None]
"""Draws a thing around an x, in a colour."""
Scene = Callable[[float], Image.Image]
"""Gives the picture at a time."""

_font = cache(ImageFont.load_default)


@dataclass(frozen=True)
class Visit:
    """A shape that drifts across the picture from `start` for `seconds`."""

    shape: Shape
    colour: str
    start: float
    seconds: float


def write_video(path: Path, draw: Scene, seconds: float, fps: int = 1, keyframe_seconds: int = 10) -> Path:
    """Encode what `draw` gives for each time."""
    count = round(seconds * fps)
    options = {"preset": "ultrafast", "crf": "24", "g": str(keyframe_seconds * fps), "sc_threshold": "0"}
    with replacing(path) as partial, av.open(str(partial), "w") as container:
        width, height = draw(0).size
        stream = container.add_stream("libx264", rate=fps, options=options, width=width, height=height)
        scaler = av.video.reformatter.VideoReformatter()
        for number in range(count):
            frame = av.VideoFrame.from_image(draw(number / fps))
            container.mux(stream.encode(scaler.reformat(frame, format="yuv420p", threads=1)))
            events.progress("Drawing the video", number + 1, count)
        container.mux(stream.encode())
    return path


def lakeside(visits: Sequence[Visit]) -> Scene:
    """A road by a lake, with a burned-in clock."""

    def draw(time: float) -> Image.Image:
        image = _empty_lakeside().copy()
        canvas = ImageDraw.Draw(image)
        for visit in visits:
            if 0 <= (progress := (time - visit.start) / visit.seconds) < 1:
                visit.shape(canvas, 200 + 240 * progress, visit.colour)
        canvas.text((8, 6), format_time(time, 0), "black", _font(14))
        return image

    return draw


@cache
def _empty_lakeside() -> Image.Image:
    scene = Image.new("RGB", (WIDTH, HEIGHT), "#bfe0f5")
    canvas = ImageDraw.Draw(scene)
    canvas.polygon(
        [(0, 200), (120, 120), (230, 185), (380, 110), (520, 180), (640, 140), (640, 200)], "#93a3ad"
    )
    for top, colour in ((200, "#78aed1"), (275, "#86ad6c"), (295, "#62656b")):
        canvas.rectangle((0, top, WIDTH, HEIGHT), colour)
    for left in range(10, WIDTH, 80):
        canvas.rectangle((left, 338, left + 40, 341), "white")
    return scene


def balloon(canvas: Canvas, x: float, colour: str) -> None:
    canvas.polygon([(x - 57, 120), (x + 57, 120), (x + 16, 178), (x - 16, 178)], colour)
    for half in (70, 46, 17):
        canvas.ellipse((x - half, 12, x + half, 158), colour, "#00000060", 2)
    for side in (-1, 1):
        canvas.line((x + 15 * side, 178, x + 11 * side, 198), "black", 2)
    canvas.rounded_rectangle((x - 15, 197, x + 15, 220), 4, "#8a5a2b", "black")


def boat(canvas: Canvas, x: float, colour: str) -> None:
    canvas.polygon([(x - 80, 228), (x + 85, 228), (x + 55, 258), (x - 60, 258)], "#6b4423", "black")
    canvas.line((x, 70, x, 228), "black", 4)
    canvas.polygon([(x - 5, 75), (x - 5, 218), (x - 78, 218)], colour, "black")
    canvas.polygon([(x + 5, 95), (x + 5, 218), (x + 70, 218)], colour, "black")


def bus(canvas: Canvas, x: float, colour: str) -> None:
    canvas.rounded_rectangle((x - 135, 225, x + 135, 318), 14, colour, "black", 2)
    for left in range(-123, 110, 42):
        canvas.rounded_rectangle((x + left, 238, x + left + 34, 272), 4, "#dff1fb", "black")
    for wheel in (x - 82, x + 82):
        canvas.circle((wheel, 318), 19, "#aaaaaa", "black", 10)


def numbered_bus(canvas: Canvas, x: float, colour: str, code: str) -> None:
    """Its code is small print: a frame shrunk to half its size no longer shows it."""
    bus(canvas, x, colour)
    canvas.rectangle((x - 22, 285, x + 22, 299), "white")
    canvas.text((x, 292), code, "black", _font(11), anchor="mm")


def aeroplane(canvas: Canvas, x: float, colour: str) -> None:
    canvas.polygon([(x + 22, 68), (x - 8, 68), (x - 42, 28), (x - 26, 28)], colour, "black")
    canvas.polygon([(x - 68, 68), (x - 98, 76), (x - 112, 34), (x - 96, 34)], colour, "black")
    canvas.ellipse((x - 105, 58, x + 105, 94), colour, "black", 2)
    canvas.polygon([(x + 28, 82), (x - 10, 82), (x - 52, 134), (x - 32, 134)], colour, "black")
    for window in range(-55, 80, 16):
        canvas.circle((x + window, 72), 3, "#dff1fb", "black")


def parcel(canvas: Canvas, x: float, colour: str) -> None:
    """It stays where it is, and fills 1% of the picture."""
    canvas.rectangle((292, 254, 348, 294), colour, "black", 2)
    canvas.line((320, 256, 320, 292), "#efe3c2", 6)
    canvas.rectangle((298, 276, 312, 287), "white")
