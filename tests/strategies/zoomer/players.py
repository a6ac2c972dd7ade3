"""A lamp that flashes between the glance's frames, and a model that must zoom to count the flashes."""

import json
import re
from itertools import groupby, pairwise

from PIL import Image, ImageDraw

from longlook.drawing import write_video
from tests.fakes import COLOURS, colours_in

QUESTION = "How many times does the red light flash while a blue card is up?"
OPTIONS = ["0", "1", "2", "3", "4"]


def flashes_video(path, cards, flashes):
    """The glance sees a frame every 2.5 s. A card is up for 2 s, and a flash for a quarter of a second."""

    def draw(time):
        image = Image.new("RGB", (160, 90), (120, 120, 120))
        for colour, left, starts, seconds in (("blue", 10, cards, 2), ("red", 90, flashes, 0.25)):
            if any(start <= time < start + seconds for start in starts):
                ImageDraw.Draw(image).rectangle((left, 20, left + 50, 70), COLOURS[colour])
        return image

    return write_video(path, draw, 160, fps=8)


def zoom(start, end, fps, thought="Closer."):
    arguments = json.dumps({"segment": [start, end], "fps": fps})
    return f"<think>{thought}</think><video_zoom>{arguments}</video_zoom>"


def parts_of(request):
    return [getattr(part, "image", part) for message in request.messages for part in message.parts]


def looks_in(parts):
    """For the glance and each clip, the time and the colours of every frame, from the labels alone."""
    looks = []
    for before, part in pairwise(parts):
        if not isinstance(part, str):
            number, time = re.search(r"<frame(\d+)_time(\d+\.\d\d)s>$", before).groups()
            looks += [[]] * (number == "0")
            looks[-1].append((float(time), colours_in(part)))
    return looks


def counts_flashes(parts):
    """Zooms in on each blue card in turn, until one has flashes."""
    glance, *clips = looks_in(parts)
    lit = [next(run)[0] for red, run in groupby((clips or [glance])[-1], lambda f: "red" in f[1]) if red]
    cards = [time for time, colours in glance if "blue" in colours]
    if not lit and len(clips) < len(cards) and "no zooms left" not in parts[-1]:
        start = int(cards[len(clips)]) // 2 * 2
        return zoom(start, start + 2, 8, "That clip shows no flash." if clips else "A card is up.")
    thought = f"It flashes {len(lit)} times.\nEvidence: " + ", ".join(f"{time:.2f}s" for time in lit)
    return f"<think>{thought}</think><answer>{'ABCDE'[len(lit)]}</answer>"
