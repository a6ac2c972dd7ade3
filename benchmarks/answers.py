"""How fast the picture index builds, how well `find` ranks, and how `scout` compares with the baselines.

    python benchmarks/answers.py FOLDER [index] [find] [accuracy] [latency] [second]

FOLDER holds questions.jsonl (video, question, options, answer, span) and queries.jsonl (video, query, span),
all about one video. `index` starts from nothing and replaces the stored picture index of that video.
`find` builds speech and screen text too, and `second` needs that done.
"""

import argparse
import asyncio
import json
import logging
import math
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

import longlook
from longlook import cache
from longlook.index import SOURCES
from longlook.index.store import FORMAT
from longlook.models import embedded
from longlook.models.embedded.defaults import SEARCH_MODEL
from longlook.models.embedded.hub import fetch
from longlook.paths import cache_folder

SLICE_SECONDS = 96
PICTURES = ["picture"]
STRATEGIES = ("blind", "uniform", "scout")


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def share(hits):
    """With its 95% Wilson interval."""
    n, p, z = len(hits), statistics.mean(hits), 1.96
    half = z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    low, high = ((p + z**2 / (2 * n) + side * half) / (1 + z**2 / n) for side in (-1, 1))
    return f"{sum(hits)} of {n}, {p:.0%} ({low:.0%} to {high:.0%})"


def inside(time, row):
    return row["span"][0] - 0.01 <= time <= row["span"][1]  # spans are rounded to 0.01 s


def usual_recipe(video):
    """Seconds for one frame a second through stock float32 SigLIP2, timed on a slice and scaled up."""
    import av
    import torch
    import transformers

    folder = fetch(SEARCH_MODEL).folder
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    processor = transformers.AutoImageProcessor.from_pretrained(folder)

    def embed(seconds):
        images = []
        with av.open(video) as container, torch.inference_mode():
            container.streams.video[0].thread_type = "AUTO"
            for frame in container.decode(video=0):
                if frame.time >= len(images):
                    images.append(frame.to_image())
                if len(images) == seconds:
                    break
            for first in range(0, seconds, 8):
                model.get_image_features(**processor(images=images[first : first + 8], return_tensors="pt"))

    embed(8)
    return timed(lambda: embed(SLICE_SECONDS)) * longlook.Video(video).duration / SLICE_SECONDS


def index(video, questions, queries):
    model = embedded.open_search_model()
    asyncio.run(model.embed_pictures([Image.new("RGB", (1, 1))]))  # neither side is charged for loading
    shutil.rmtree(cache.entry("index", FORMAT, cache.fingerprint(video), model.revision))
    coarse = timed(lambda: longlook.build_index(video, sources=PICTURES, coarse=True))
    complete = coarse + timed(lambda: longlook.build_index(video, sources=PICTURES))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    usual = usual_recipe(video)
    print(f"usual recipe: {usual:.0f} s")
    print(f"searchable: {coarse:.0f} s, {usual / coarse:.1f} times as fast")
    print(f"complete: {complete:.0f} s, {usual / complete:.1f} times as fast, peak memory {peak:.1f} GB")


def find(video, questions, queries):
    for sources in (PICTURES, SOURCES):
        longlook.find(video, "warm up", sources=sources)
        started = time.perf_counter()
        best = [longlook.find(video, row["query"], top=1, sources=sources)[0] for row in queries]
        seconds = (time.perf_counter() - started) / len(queries)
        hits = [inside(moment.time, row) for moment, row in zip(best, queries, strict=True)]
        print(f"find in {', '.join(sources)}: right clip first {share(hits)}, {seconds:.1f} s a query")


def accuracy(video, questions, queries):
    hits = {}
    for strategy in STRATEGIES:
        answers = [longlook.ask(video, row["question"], row["options"], strategy) for row in questions]
        pairs = list(zip(answers, questions, strict=True))
        hits[strategy] = [answer.choice == row["answer"] for answer, row in pairs]
        frames = statistics.mean(answer.usage.frames for answer in answers)
        cited = sum(any(inside(item.time, row) for item in answer.evidence[:1]) for answer, row in pairs)
        print(f"{strategy}: {share(hits[strategy])}, {frames:.1f} frames, first citation right for {cited}")
    gains = [mine - theirs for mine, theirs in zip(hits["scout"], hits["uniform"], strict=True)]
    gain, half = 100 * statistics.mean(gains), 196 * statistics.stdev(gains) / math.sqrt(len(gains))
    print(f"scout minus uniform, paired: {gain:+.0f} points ({gain - half:+.0f} to {gain + half:+.0f})")


def latency(video, questions, queries):
    def fresh(strategy, row):
        longlook.ask(video, row["question"], row["options"], "blind")  # so that no prompt is shared
        shutil.rmtree(cache_folder() / "encodings", ignore_errors=True)
        return timed(lambda: longlook.ask(video, row["question"], row["options"], strategy))

    fresh("scout", questions[-1])
    scout = [fresh("scout", row) for row in questions[:: max(1, len(questions) // 6)][:6]]
    uniform, mean = fresh("uniform", questions[0]), statistics.mean(scout)
    print(
        f"uniform {uniform:.1f} s, scout {mean:.1f} s ({max(scout):.1f} at most): {mean / uniform:.2f} of it"
    )


def second(video, questions, queries):
    """New questions from the command line. The first is not counted: it may compile bytecode."""

    def ask(row):
        shutil.rmtree(cache_folder() / "encodings", ignore_errors=True)
        options = [f"--option={option}" for option in row["options"]]
        command = [sys.executable, "-m", "longlook", "ask", video, row["question"], *options]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))

    _, *seconds = map(ask, questions[:: max(1, len(questions) // 8)][:9])
    mean = statistics.mean(seconds)
    print(f"a later ask from the command line: {mean:.1f} s ({min(seconds):.1f} to {max(seconds):.1f})")


def main():
    parts = {part.__name__: part for part in (index, find, accuracy, latency, second)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    logging.getLogger("longlook").setLevel(logging.ERROR)
    questions, queries = (
        [json.loads(line) for line in (arguments.folder / f"{name}.jsonl").read_text().splitlines()]
        for name in ("questions", "queries")
    )
    for name in arguments.parts:
        parts[name](arguments.folder / questions[0]["video"], questions, queries)


if __name__ == "__main__":
    main()
