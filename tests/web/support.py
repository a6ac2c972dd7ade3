import asyncio
import base64
import io
import json
import threading
import time
from contextlib import contextmanager, suppress

import httpx2
from PIL import Image

from longlook import web
from longlook.shelf import Shelf
from tests.fakes import FakeModel, colours_in, names_the_colour

QUESTION = "What colour is the square?"


def spotter(**keywords):
    """A small model that confirms any square, and names its colour."""

    def respond(request):
        if "Yes" in request.choices:
            return "Yes" if colours_in(request.pictures[0].image) else "No"
        return names_the_colour(request)

    return FakeModel(respond, small=True, **keywords)


def looker(**keywords):
    return FakeModel(names_the_colour, **keywords)


@contextmanager
def serving(*roots, model=None, strategy="uniform", urls=False, access=None, **keywords):
    """A client of a real server on loopback, which has its own thread and event loop."""
    setup = web.Setup(Shelf(roots, urls), strategy, model or looker(), keywords)
    app, listener = web.create_app(setup, access or web.Access()), web.listen("127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    ending = threading.Event()

    async def until_ended():
        task = asyncio.create_task(web.serve(app, listener))
        await asyncio.to_thread(ending.wait)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    thread = threading.Thread(target=lambda: asyncio.run(until_ended()))
    thread.start()
    try:
        with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
            yield client
    finally:
        ending.set()
        thread.join()


def events_of(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


def asking(client, video, question=QUESTION, **body):
    return client.stream("POST", "/api/ask", json={"video": video, "question": question, **body})


def asked(*arguments, **body):
    with asking(*arguments, **body) as response:
        return list(events_of(response))


def picture(data):
    return Image.open(io.BytesIO(base64.b64decode(data.partition(",")[2]) if isinstance(data, str) else data))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
