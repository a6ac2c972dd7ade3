"""Thousands of questions against an instant endpoint on loopback: memory, and what `kill -9` costs.

python -m benchmarks.evaluation [--questions 2000] [--kills 3]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from longlook.evaluation import write_questions
from tests.evaluation.support import about, stored
from tests.fakes import COLOURS, colours_in, squares_video
from tests.models.hosted.server import Server

STRATEGY = "uniform:frames=2"


def write_set(folder: Path, count: int) -> Path:
    colours = list(COLOURS) * 5
    videos = [squares_video(folder / f"{n}.mp4", 20 + n, [(c, 0, 60)], fps=1) for n, c in enumerate(colours)]
    items = [about(videos[n % 20], str(n), colours[n % 20]) for n in range(count)]
    return write_questions(items, folder / "questions.jsonl")


def watch(command: list, asked: Counter, kill_at: float) -> dict[int, float]:
    """Megabytes in use, by the number of calls made so far."""
    memory = {}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and asked.total() < kill_at:
            with suppress(psutil.NoSuchProcess):
                memory.setdefault(asked.total(), process.memory_info().rss / 1e6)
            time.sleep(0.05)
        with suppress(psutil.NoSuchProcess):
            process.kill()
    return memory


def measure(questions: Path, count: int, kills: int) -> None:
    out, asked = questions.with_name(f"out-{kills}"), Counter()

    def answer(prompt):
        asked[prompt.text] += 1
        seen, server.prompts[:] = colours_in(prompt.pictures[0]), []
        return "ABCD"[list(COLOURS).index(seen[0])]

    with Server(answer) as server:
        command = [sys.executable, "-m", "longlook", "eval", questions, "--out", out, "--strategy", STRATEGY]
        command += ["--model", "instant", "--base-url", server.url, "--concurrency", "8"]
        for kill in range(1, kills + 1):
            watch(command, asked, count * kill / (kills + 1))
        memory = watch(command, asked, float("inf"))
    ids = [row["id"] for row in stored(out)]
    right = json.loads((out / "summary.json").read_text())[STRATEGY]["correct"]
    print(
        f"{kills} kills: {len(ids)} results for {len(set(ids))} questions, {right} right, "
        f"{asked.total() - len(asked)} calls sent twice"
    )
    for share in () if kills else (0.1, 0.25, 0.5, 0.75, 1):
        calls = min(memory, key=lambda calls: abs(calls - share * count))
        print(f"  {memory[calls]:.0f} MB after {calls} calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LONGLOOK_HOME": folder, "LONGLOOK_CHECK_SERVER": "false"}
        questions = write_set(Path(folder), options.questions)
        for kills in (0, options.kills):
            measure(questions, options.questions, kills)


if __name__ == "__main__":
    main()
