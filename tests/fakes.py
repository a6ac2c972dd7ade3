"""Stand-ins for models that really read the pixels they are sent, so a wrong frame fails a test."""

import asyncio
import re

import numpy as np
from PIL import Image, ImageDraw

from longlook.drawing import write_video
from longlook.models import Limits, Message, Reply, Spend

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220), "yellow": (230, 220, 30)}
PICTURE_TOKENS = 100


def colour_areas(image):
    """The share of the picture that each of `COLOURS` fills."""
    pixels = np.asarray(image.resize((96, 54), Image.Resampling.NEAREST), int)
    return {name: (abs(pixels - rgb).max(axis=2) < 50).mean() for name, rgb in COLOURS.items()}


def colours_in(image):
    return [name for name, area in colour_areas(image).items() if area > 0.004]


def squares_video(path, seconds, squares, fps=2):
    """A grey video in which each (colour, start, end) shows as a square."""

    def draw(time):
        image = Image.new("RGB", (160, 96), (120, 120, 120))
        for colour, start, end in squares:
            if start <= time < end:
                ImageDraw.Draw(image).rectangle((50, 20, 110, 80), COLOURS[colour])
        return image

    return write_video(path, draw, seconds, fps)


class FakeModel:
    """`respond` turns a request into text, a `Message` or a `Reply`, or raises."""

    name = "fake"
    priced = True

    def __init__(self, respond, *, small=False, delay=0.0, price=0.0, **limits):
        self.respond, self.small, self.delay, self.price = respond, small, delay, price
        sizes = {"max_pictures": 256, "picture_side": 2048, "picture_pixels": 2048**2}
        self.limits = Limits(**sizes | {"context_tokens": 10**6, "concurrency": 16} | limits)
        self.requests = []

    def worst_case(self, request):
        return self._spend(request, request.max_tokens)

    async def reply(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.delay)
        said = self.respond(request)
        if isinstance(said, Reply):
            return said
        message = Message("assistant", [said]) if isinstance(said, str) else said
        return Reply(message, self._spend(request, min(request.max_tokens, len(message.text) // 4 + 1)))

    def _spend(self, request, written):
        read = sum(len(m.text) // 4 for m in request.messages) + PICTURE_TOKENS * len(request.pictures)
        return Spend(read, 0, written, self.price * (read + written))


def names_the_colour(request):
    """Follows the answer prompts: says which colour it sees, and in which frames."""
    seen = {n: found[0] for n, p in enumerate(request.pictures, 1) if (found := colours_in(p.image))}
    colour = next(iter(seen.values()), None)
    letter = re.search(rf"^([A-Z])\. {colour}$", request.messages[0].text, re.MULTILINE | re.IGNORECASE)
    if request.choices:
        return letter[1] if letter else request.choices[0]
    if colour is None:
        return "Seen: only grey\nFrames: none\nAnswer: NOT FOUND"
    numbers = ", ".join(str(n) for n in seen if seen[n] == colour)
    return f"Seen: a {colour} square\nFrames: {numbers}\nAnswer: {letter[1] if letter else colour}"


class FakeSearchModel:
    """A picture is how much it holds of each colour. A text is the colours it names, or else all of them."""

    revision = "fake"

    def __init__(self):
        self.embedded = 0

    async def embed_pictures(self, images, *, exact=False):
        self.embedded += 0 if exact else len(images)
        return _unit([[*colour_areas(image).values(), 0.1] for image in images])

    async def embed_texts(self, texts):
        named = [[colour in text.lower() for colour in COLOURS] for text in texts]
        return _unit([[*(flags if any(flags) else [1] * len(COLOURS)), 0] for flags in named])

    async def embed_question(self, question):
        return (await self.embed_texts([question]))[0], 0

    def probability(self, similarity):
        return similarity


def _unit(rows):
    vectors = np.array(rows, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
