"""What the MCP server adds to a look, and how it finds a dialog in a long screen recording.

    python -m benchmarks.mcp_calls overhead VIDEO    # a long one, such as 10 hours
    python -m benchmarks.mcp_calls dialog FOLDER     # draws 65 minutes there, unless they exist

Both drive the real command with the official client, over standard input and output.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from longlook import looking
from longlook.mcp.pictures import SIDE, label
from longlook.mcp.results import stamp
from longlook.times import parse_time
from longlook.video import Video
from tests.mcp import phone
from tests.mcp.host import command, hosting, read
from tests.models.hosted.server import Server

ROUNDS, AT_ONCE = 7, 20
FIRST_DIALOG = 2237.5


def overhead(path: Path) -> None:
    """The question goes to a slow stand-in model, while a search keeps the real index building."""
    with (
        Server(lambda prompt: "NOT FOUND", delay=15) as model,
        hosting(command(path, "--model", "stand-in", "--base-url", model.url)) as host,
    ):
        video, chance = Video(path), random.Random(0)
        host.call("info", video=path.name)
        compare(host, video, chance, "idle", 16)
        crowd(host, video, chance)
        calls = [
            host.start("ask", video=path.name, question="Where is the red balloon?"),
            host.start("search", video=path.name, query="a red balloon"),
        ]
        jobs = [read(call.result())["job"] for call in calls]
        compare(host, video, chance, "asking", 16 + ROUNDS)
        calls = [host.start("wait", job=job) for job in jobs]
        time.sleep(2)
        print("The question and the search were still running:", [not call.done() for call in calls])
        for call in calls:
            call.cancel()


def compare(host, video: Video, chance: random.Random, state: str, fewest: int) -> None:
    """The two take turns on the same frames, which are new to both. The library encodes no JPEG."""
    for tool in ("overview", "zoom"):
        library, served = [], []
        for count in range(fewest, fewest + ROUNDS):
            start = chance.randrange(int(video.duration) - 60)
            span = (0, video.duration) if tool == "overview" else (start, start + 60)
            stretch = {"start": start, "end": start + 60} if tool == "zoom" else {}
            began = time.perf_counter()
            frames = looking.sheet(video, span, count, SIDE).frames
            between = time.perf_counter()
            result = host.start(tool, video=video.files[0].path.name, count=count, **stretch).result()
            library.append(between - began)
            served.append(time.perf_counter() - between)
            assert read(result)["times"] == [stamp(frame.position) for frame in frames]
        own, through = (1000 * statistics.median(times) for times in (library, served))
        print(
            f"{tool}, {state}: library {own:.0f} ms, MCP {through:.0f} ms "
            f"(slowest {1000 * max(served):.0f}), bound {1.3 * own + 50:.0f} ms"
        )


def crowd(host, video: Video, chance: random.Random) -> None:
    (server,) = psutil.Process().children()
    for _ in range(5):
        starts = chance.sample(range(int(video.duration) - 20), AT_ONCE)
        began, name, peak = time.perf_counter(), video.files[0].path.name, 0
        calls = [host.start("zoom", video=name, start=start, end=start + 20) for start in starts]
        while not all(call.done() for call in calls):
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        right = sum(
            alike(read(call.result())["image"], looking.sheet(video, (at, at + 20), 12, SIDE, label).image)
            for at, call in zip(starts, calls, strict=True)
        )
        print(f"{AT_ONCE} zooms at once: {right} right, {seconds:.1f} s, at most {peak / 1e6:.0f} MB")


def alike(one, other) -> bool:
    """Up to JPEG's losses."""
    return one.size == other.size and abs(np.asarray(one, int) - np.asarray(other)).mean() < 4


def dialog(folder: Path) -> None:
    """Scripted as a host would call: search, take the earliest quote of an error, narrow it, and read it."""
    path = folder / "session.mp4"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        phone.record(path, 65 * 60, FIRST_DIALOG, 3301)
    with hosting(command(path)) as host:

        def call(tool, **arguments):
            began = time.perf_counter()
            result = host.finish(tool, video=path.name, **arguments)
            said = {name: value for name, value in result.items() if name != "image"}
            print(f"{tool}, {time.perf_counter() - began:.1f} s: {said}")
            return result

        shown = map(parse_time, call("highlights")["times"])
        print(
            "The first dialog is on it:", any(0 <= at - FIRST_DIALOG < phone.DIALOG_SECONDS for at in shown)
        )
        moments = call("search", query="error", sources=["screen"])["moments"]
        lead = min(parse_time(moment["time"]) for moment in moments if "error" in moment["quote"].lower())
        after = call("find_change", start=lead - 5, end=lead + 1)["after"]["time"]
        text = call("crop", time=after, box=[0, 0.6, 1, 0.9])["text"]
        print(f"Exact frame: {parse_time(after) == FIRST_DIALOG}. Exact text: {phone.FIRST in text}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["overhead", "dialog"])
    parser.add_argument("path", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LONGLOOK_HOME"] = scratch
        {"overhead": overhead, "dialog": dialog}[arguments.what](arguments.path.absolute())
