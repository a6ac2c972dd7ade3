"""What the web app adds to a look, idle and during a question, and how it bears 20 clients.

    python -m benchmarks.web VIDEO    # a long one, such as 10 hours

It drives the real command. The answering model is a stand-in that reads the pixels it is sent, and the
question builds the real index meanwhile.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx2
import psutil

from longlook import looking
from longlook.run import history
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.grid import Region
from longlook.video import Video
from longlook.web.pictures import ATLAS
from tests.fakes import COLOURS, colours_in, squares_video
from tests.models.hosted.server import Server
from tests.web.support import asked, asking, events_of

ROUNDS, CLIENTS, WAVES, SIDE = 7, 20, 5, 1568


def name_the_colour(prompt) -> str:
    return next((colour for picture in prompt.pictures for colour in colours_in(picture)), "grey")


def compare(client: httpx2.Client, video: Video, state: str) -> None:
    """The two take turns on the same frames, which are new to both. The library encodes no JPEG."""
    chance, atlas = random.Random(state), Environment(video, ATLAS)
    looks = {
        "overview": ("sheet", video.duration * 0.9, lambda span: looking.sheet(video, span, 36, SIDE)),
        "zoom": ("sheet", 60, lambda span: looking.sheet(video, span, 36, SIDE)),
        "atlas": ("atlas", video.duration / 16, lambda span: atlas.reset(Region(*span))),
    }
    for name, (path, seconds, call) in looks.items():
        library, served = [], []
        for _ in range(ROUNDS):
            start = chance.randrange(int(video.duration - seconds))
            query = {"video": video.files[0].path.name, "start": start, "end": start + int(seconds)}
            library.append(timed(call, (query["start"], query["end"])))
            served.append(timed(fetch, client, f"/api/{path}", query))
        own, through = statistics.median(library), statistics.median(served)
        print(f"{name}, {state}: library {own:.0f} ms, HTTP {through:.0f} ms, bound {1.3 * own + 50:.0f} ms")
    pages = [timed(fetch, client, "/", {}) for _ in range(50)]
    print(f"the page, {state}: median {statistics.median(pages):.0f} ms, slowest {max(pages):.0f} ms")


def fetch(client: httpx2.Client, path: str, query: dict) -> bytes:
    return client.get(path, params=query).raise_for_status().content


def timed(call, *arguments) -> float:
    began = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - began)


def crowd(client: httpx2.Client, video: Video, server: psutil.Process) -> None:
    """Each client asks about a short video of its own, then zooms into the long one."""

    def visit(number: int, start: int) -> tuple[str, bytes]:
        answer = asked(client, f"squares/{number}.mp4", strategy="uniform")[-1]["result"]["text"]
        query = {"video": video.files[0].path.name, "start": start, "end": start + 10, "count": 12}
        return answer, fetch(client, "/api/sheet", query)

    for wave in range(WAVES):
        starts = random.Random(wave).sample(range(int(video.duration) - 10), CLIENTS)
        began, peak = time.perf_counter(), 0
        with ThreadPoolExecutor(CLIENTS) as threads:
            visits = [threads.submit(visit, *each) for each in enumerate(starts)]
            while wait(visits, 0.02).not_done:
                peak = max(peak, server.memory_info().rss)
        seconds = time.perf_counter() - began
        right = sum(
            visit.result() == (colour_of(number), looking.sheet(video, (start, start + 10), 12, SIDE).jpeg)
            for number, (visit, start) in enumerate(zip(visits, starts, strict=True))
        )
        print(f"{CLIENTS} clients at once: {right} right, {seconds:.1f} s, at most {peak / 1e6:.0f} MB")


def colour_of(number: int) -> str:
    return list(COLOURS)[number % len(COLOURS)]


def measure(client: httpx2.Client, video: Video, server: psutil.Process) -> None:
    name = video.files[0].path.name
    fetch(client, "/api/atlas", {"video": name, "end": 1})
    compare(client, video, "idle")
    crowd(client, video, server)
    with asking(client, name, "What colour is the hot-air balloon?") as response:
        stream = events_of(response)
        next(
            event for event in stream if event["kind"] == "progress" and event["task"].startswith("Indexing")
        )
        compare(client, video, "asking")
        print("The question was still running:", next(history.summaries()).status == "unfinished")


def main(path: Path, scratch: Path) -> None:
    os.environ |= {"LONGLOOK_HOME": str(scratch), "LONGLOOK_SMALL_MODEL": "1", "LONGLOOK_CHECK_SERVER": "0"}
    (squares := scratch / "squares").mkdir()
    for number in range(CLIENTS):
        squares_video(squares / f"{number}.mp4", 20, [(colour_of(number), 5, 15)])
    with Server(name_the_colour, delay=0.2) as model:
        flags = ["--port", "0", "--model", "stand-in", "--base-url", model.url]
        command = [sys.executable, "-m", "longlook", "serve", path, squares, *flags]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                with httpx2.Client(base_url=address, timeout=300, trust_env=False) as client:
                    measure(client, Video(path), server)
            finally:
                server.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().video.absolute(), Path(folder))
