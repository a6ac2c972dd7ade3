"""Short videos whose answer lies between the glance's frames, for a model that learns from nothing.

A lamp glows white, and soon after it flashes a colour for half a second. A glance at the even seconds shows
the glow and never the colour. A zoom at one frame a second still misses two flashes in five.
"""

from pathlib import Path
from random import Random

from PIL import Image, ImageDraw

from longlook.drawing import Scene
from longlook.evaluation import Item
from longlook.evaluation.generator import draw_set

QUESTION = "Which colour does the lamp flash?"
COLOURS = {"red": (230, 40, 40), "green": (40, 200, 60), "blue": (50, 80, 240), "yellow": (240, 210, 30)}
_SECONDS, _FPS, _SIDE = 15, 2, 64
_DELAYS = (0.5, 1, 1, 1, 1.5)


def draw_lamps(folder: Path, count: int, seed: str) -> Path:
    """Draws the videos that are not there yet. Returns their questions file."""
    scenes = []
    for number in range(1, count + 1):
        random, video = Random(f"{seed} {number}"), folder.absolute() / f"{seed}-{number}.mp4"
        glow, answer = random.randrange(0, _SECONDS - 1, 2), random.randrange(len(COLOURS))
        flash = glow + random.choice(_DELAYS)
        lit = {glow: (255, 255, 255), flash: [*COLOURS.values()][answer]}
        item = Item(video.stem, str(video), QUESTION, [*COLOURS], "ABCD"[answer], [(flash, flash + 1 / _FPS)])
        scenes.append((item, _scene(random, lit)))
    return draw_set(scenes, folder, _SECONDS, _FPS)


def _scene(random: Random, lit: dict[float, tuple[int, int, int]]) -> Scene:
    """Each video has a wall of its own colour, and a lamp of its own size and place."""
    wall = tuple(random.randrange(30, 90) for _ in "RGB")
    radius = random.randrange(14, 22)
    centre = [random.randrange(radius, _SIDE - radius) for _ in "xy"]

    def draw(time: float) -> Image.Image:
        image = Image.new("RGB", (_SIDE, _SIDE), wall)
        ImageDraw.Draw(image).circle(centre, radius, lit.get(time, (20, 20, 20)), "grey")
        return image

    return draw
