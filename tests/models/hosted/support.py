"""Pictures of plain colours, a model that reads them, and a guard for the providers' addresses."""

import asyncio
import json
import math
import re
from dataclasses import replace

import av
import pytest
from PIL import Image, ImageColor, ImageStat

from longlook.models import Picture, Request, Tool, open_model, user
from longlook.models.hosted.endpoint import PROVIDERS
from longlook.settings import load_settings
from tests.models.hosted.server import Server
from tests.models.hosted.wires import Call

COLOURS = ("red", "lime", "blue", "yellow", "gray")
SCHEMA = {"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]}
REPORT = Tool("report", "Say which colour the last picture has.", SCHEMA)


def painted(colour, size=(320, 180)):
    return Picture(Image.new("RGB", size, colour))


def colour_of(image):
    mean = ImageStat.Stat(image).mean
    return min(COLOURS, key=lambda name: math.dist(mean, ImageColor.getrgb(name)))


def read_colours(prompt):
    """Names the pictures' colours in the form that was asked for. With none to see, it guesses."""
    colours = [colour_of(picture) for picture in prompt.pictures] or ["blue"]
    arguments = {"colour": colours[-1]}
    if prompt.tools:
        return Call(prompt.tools[0], arguments)
    if "Use one of these tools" in prompt.text:
        return f"```json\n{json.dumps({'tool': 'report', 'arguments': arguments})}\n```"
    return json.dumps(arguments) if "fits this schema" in prompt.text else " ".join(colours)


def write_video(path, colour, size=(160, 90)):
    """A minute of grey, with the colour on screen from 0:30 to 0:45."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=1, width=size[0], height=size[1])
        for second in range(60):
            picture = Image.new("RGB", size, colour if 30 <= second < 45 else "gray")
            file.mux(stream.encode(av.VideoFrame.from_image(picture)))
        file.mux(stream.encode())
    return path


def spot_colour(prompt):
    """Answers which colour interrupts the grey, by its letter if there are options."""
    seen = [(n, colour_of(each)) for n, each in enumerate(prompt.pictures, 1) if colour_of(each) != "gray"]
    if not seen:
        return "Answer: NOT FOUND"
    number, colour = seen[0]
    option = re.search(rf"^([A-Z])\. {colour}$", prompt.text, re.MULTILINE)
    return f"Seen: a {colour} screen\nFrames: {number}\nAnswer: {option[1] if option else colour}"


def showing(*colours, size=(320, 180), **options):
    return Request([user("Name the colours.", *(painted(colour, size) for colour in colours))], **options)


def model_at(server, name="any-name", **settings):
    return open_model(load_settings(model=name, base_url=server.url, **settings))


def reply(model, request):
    """One attempt, which must stay within the worst case that the model gave for it."""
    most = model.worst_case(request)
    result = asyncio.run(model.reply(request))
    for name in ("input_tokens", "output_tokens", "cost_usd"):
        assert getattr(result.spend, name) <= getattr(most, name)
    return result


@pytest.fixture(autouse=True)
def official(monkeypatch):
    """Stands in for every provider's own address, Ollama's too, so that no test can reach a real one."""
    with Server(read_colours) as server:
        for prefix, provider in PROVIDERS.items():
            address = (
                server.url.removesuffix("/v1") if provider.wire in ("anthropic", "google") else server.url
            )
            monkeypatch.setitem(PROVIDERS, prefix, replace(provider, address=address))
            for variable in provider.address_variables:
                monkeypatch.delenv(variable, raising=False)
        yield server
