"""Seconds for each command and its library call, cold and warm, as a Markdown table.

    python -m benchmarks.commands VIDEO... [--row NAME]... [--skip NAME]... [--minutes N]

A command is a fresh process. A library call runs in this one, with its imports done and its models loaded,
so the difference between the two is start-up. Cold is an empty LONGLOOK_HOME. Warm is the next call there,
with another question or query. The stand-in is a loopback server that answers at once, which leaves
longlook's own work. Rows that index or transcribe take only a stretch from the middle of a longer video.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import httpx2

import longlook
from longlook import cache, doctor, evaluation
from longlook.run import history
from longlook.settings import load_settings
from longlook.times import format_time
from longlook.video import contact_sheet
from tests.models.hosted.server import Server
from tests.models.hosted.wires import Call

QUESTIONS = ["Where do the people walk?", "What stands on the grass?", "What colour is the van?"]
QUERIES = ["people walk across a square", "a woman at a restaurant table"]
CLIP_SECONDS = 3
CHUNK_SECONDS = 120  # pictures are indexed this much at a time, so a stretch starts where a chunk does


@dataclass(frozen=True)
class Case:
    video: Path
    start: float
    end: float
    """The stretch for rows whose cost grows with the length."""
    clip: tuple[float, float]
    server: str
    turn: int = 0
    """0 when cold, and 1 when warm."""

    @property
    def stretch(self) -> dict:
        return {"start": self.start, "end": self.end}

    @property
    def stand_in(self) -> dict:
        return {"model": "stand-in", "base_url": self.server}

    def out(self, suffix: str = "") -> Path:
        return Path(os.environ["LONGLOOK_HOME"], f"out-{self.turn}{suffix}")


@dataclass(frozen=True)
class Row:
    label: str
    command: Callable[[Case], float]
    library: Callable[[Case], float] | None = None
    covers: str = "whole"
    """Of the video: "whole", "stretch" or "nothing"."""


def timed(call, *arguments, **keywords) -> float:
    began = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - began


def command_line(*arguments, **options) -> list[str]:
    names = {"start": "from", "end": "to", "base_url": "base-url"}
    flags = [f"--{names.get(name, name)}={value}" for name, value in options.items()]
    return [sys.executable, "-m", "longlook", *map(str, arguments), *flags]


def run(*arguments, **options) -> float:
    return timed(subprocess.run, command_line(*arguments, **options), capture_output=True, check=True)


@contextmanager
def started(*arguments, **options) -> Iterator[subprocess.Popen]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command_line(*arguments, **options), text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def exchange(process: subprocess.Popen, line: str) -> dict:
    print(line, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def on_video(case: Case, action: Callable[[longlook.Video], object]) -> float:
    began = time.perf_counter()
    with longlook.Video(case.video) as video:
        action(video)
    return time.perf_counter() - began


def chat_command(case: Case) -> float:
    with started("chat", case.video, "--json", **case.stand_in) as process:
        exchange(process, QUESTIONS[case.turn])
        return timed(exchange, process, QUESTIONS[2])


def chat_library(case: Case) -> float:
    chat = longlook.Chat(case.video, **case.stand_in)
    chat.ask(QUESTIONS[case.turn])
    return timed(chat.ask, QUESTIONS[2])


def questions_file(case: Case) -> Path:
    about = {"video": str(case.video), "options": ["this", "that"], "answer": "A"}
    lines = [json.dumps(about | {"id": str(n), "question": text}) for n, text in enumerate(QUESTIONS)]
    case.out(".jsonl").write_text("\n".join(lines))
    return case.out(".jsonl")


def eval_library(case: Case) -> float:
    questions = evaluation.load_questions(questions_file(case))
    return timed(evaluation.evaluate, questions, case.out(), ["scout"], **case.stand_in)


def serve_command(case: Case) -> float:
    name = case.video.name + "/" * case.video.is_dir()
    with httpx2.Client(trust_env=False, timeout=60) as client:
        began = time.perf_counter()
        with started("serve", case.video, port=0) as process:
            address = process.stdout.readline().strip()
            client.get(f"{address}api/video", params={"video": name}).raise_for_status()
            return time.perf_counter() - began


def mcp_command(case: Case) -> float:
    client = {"name": "benchmark", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    info = {"name": "info", "arguments": {"video": str(case.video)}}
    began = time.perf_counter()
    with started("mcp", case.video) as process:
        exchange(process, json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting}))
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=process.stdin)
        reply = exchange(
            process, json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": info})
        )
        assert not reply["result"].get("isError"), reply
        return time.perf_counter() - began


ROWS = {
    "help": Row("`--help`", lambda c: run("--help"), covers="nothing"),
    "runs": Row("`runs`", lambda c: run("runs"), lambda c: timed(list, history.summaries()), "nothing"),
    "cache": Row("`cache`", lambda c: run("cache"), lambda c: timed(cache.stored), "nothing"),
    "info": Row("`info`", lambda c: run("info", c.video), lambda c: on_video(c, lambda v: v.duration)),
    "frame": Row(
        "`frame`",
        lambda c: run("frame", c.video, c.start + 2.5, out=c.out(".jpg")),
        lambda c: on_video(c, lambda v: v.frame_at(c.start + 2.5).image.save(c.out(".jpg"))),
    ),
    "sheet": Row(
        "`sheet` of 16",
        lambda c: run("sheet", c.video, out=c.out(".jpg")),
        lambda c: on_video(c, lambda v: contact_sheet(v.sample(16, size=320)).save(c.out(".jpg"))),
    ),
    "clip": Row(
        f"`clip` of {CLIP_SECONDS} s",
        lambda c: run("clip", c.video, *c.clip, out=c.out(".mp4")),
        lambda c: on_video(c, lambda v: v.clip(*c.clip, c.out(".mp4"))),
    ),
    "serve": Row("`serve`, to its first reply", serve_command),
    "mcp": Row("`mcp`, to its first result", mcp_command),
    "ask-stand-in": Row(
        "`ask`, stand-in",
        lambda c: run("ask", c.video, QUESTIONS[c.turn], **c.stand_in),
        lambda c: timed(longlook.ask, c.video, QUESTIONS[c.turn], **c.stand_in),
    ),
    "chat": Row("`chat`, the follow-up, stand-in", chat_command, chat_library),
    "eval": Row(
        f"`eval` of {len(QUESTIONS)}, stand-in",
        lambda c: run("eval", questions_file(c), strategy="scout", out=c.out(), **c.stand_in),
        eval_library,
    ),
    "doctor": Row(
        "`doctor`, stand-in",
        lambda c: run("doctor", **c.stand_in),
        lambda c: timed(list, doctor.run_checks(load_settings(**c.stand_in))),
        "nothing",
    ),
    "transcript": Row(
        "`transcript`",
        lambda c: run("transcript", c.video, **c.stretch),
        lambda c: timed(longlook.transcribe, c.video, **c.stretch),
        "stretch",
    ),
    "index": Row(
        "`index`",
        lambda c: run("index", c.video, **c.stretch),
        lambda c: timed(longlook.build_index, c.video, **c.stretch),
        "stretch",
    ),
    "find": Row(
        "`find`",
        lambda c: run("find", c.video, QUERIES[c.turn], **c.stretch),
        lambda c: timed(longlook.find, c.video, QUERIES[c.turn], **c.stretch),
        "stretch",
    ),
    "ask": Row(
        "`ask`, embedded",
        lambda c: run("ask", c.video, QUESTIONS[c.turn], **c.stretch),
        lambda c: timed(longlook.ask, c.video, QUESTIONS[c.turn], **c.stretch),
        "stretch",
    ),
    "demo": Row("`demo`", lambda c: run("demo"), covers="nothing"),
}


def stand_in(prompt) -> str | Call:
    """As a planner it zooms in once and answers. The rest is what `doctor` asks."""
    if "answer" not in prompt.tools:
        return Call("zoom", {"second": 42}) if prompt.tools else "yellow"
    if all(message["role"] != "tool" for message in prompt.body["messages"]):
        return Call("sheet", {"start": "20", "end": "40", "count": 8})
    return Call("answer", {"answer": "A", "evidence": [{"id": "F1"}]})


@contextmanager
def empty_home() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["LONGLOOK_HOME"] = home
        yield


def cold_and_warm(measure: Callable[[Case], float] | None, case: Case) -> list[str]:
    if measure is None:
        return ["", ""]
    with empty_home():
        try:
            return [f"{measure(replace(case, turn=turn)):.2f}" for turn in (0, 1)]
        except (subprocess.CalledProcessError, longlook.LonglookError) as error:
            print(error, getattr(error, "stderr", ""), file=sys.stderr)
            return ["failed", "failed"]


def case_for(path: Path, stretch: float, server: str) -> Case:
    with empty_home(), longlook.Video(path) as video:
        start = video.duration // 2 // CHUNK_SECONDS * CHUNK_SECONDS
        cut = video.files[len(video.files) // 2].offset or start  # no clip crosses from one file to the next
        end = min(video.duration, start + stretch)
        return Case(path.absolute(), start, end, (cut, cut + CLIP_SECONDS), server)


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(videos: list[Path], rows: list[str], skip: list[str], stretch: float, minutes: float) -> None:
    deadline = time.monotonic() + 60 * minutes
    show("What", "Video", "Command, cold", "Command, warm", "Library, cold", "Library, warm")
    show("---", "---", *["--:"] * 4)
    with Server(stand_in) as server:
        cases = [case_for(path, stretch, server.url) for path in videos]
        for row in (ROWS[name] for name in rows or ROWS if name not in skip):
            if row.library and time.monotonic() < deadline:
                with empty_home():  # a short call does the imports and loads the models
                    row.library(replace(cases[0], start=0, end=3))
            for case in cases[:1] if row.covers == "nothing" else cases:
                name = "" if row.covers == "nothing" else case.video.name
                if row.covers == "stretch" and case.start:
                    name += f", {format_time(case.end - case.start, 0)} of it"
                if time.monotonic() > deadline:
                    show(row.label, name, *["not run"] * 4)
                else:
                    show(
                        row.label, name, *cold_and_warm(row.command, case), *cold_and_warm(row.library, case)
                    )
                server.prompts.clear()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path, help="Files or folders, of a minute or more.")
    parser.add_argument("--row", dest="rows", action="append", choices=ROWS, help="By default, all.")
    parser.add_argument("--skip", action="append", choices=ROWS, default=[], help="A row to leave out.")
    parser.add_argument(
        "--stretch", type=float, default=125, help="Its seconds. Up to 120, `ask` uses no picture index."
    )
    parser.add_argument("--minutes", type=float, default=math.inf, help="Begin no row after so long.")
    main(**vars(parser.parse_args()))
