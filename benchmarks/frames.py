"""Time the frame engine beside torchcodec, decord and OpenCV, and print Markdown tables. Linux only.

    python benchmarks/frames.py FOLDER                     # every cell, and the walk
    python benchmarks/frames.py FOLDER base 10h walk       # the headline figures

FOLDER keeps the generated videos, about 14 GB for all cells. The peers are in the `bench` dependency group.
Every timing is a fresh process with an empty cache, with its imports done and the file in the page cache.
"""

import argparse
import json
import math
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from frames_readers import CORES, midpoints
from frames_videos import BASE, CELLS, video_of

COUNT = 64
PEERS = ("torchcodec", "opencv", "decord")


@dataclass
class Timing:
    seconds: float = math.inf
    megabytes: float = 0
    times: list[float] = field(default_factory=list)
    instead: str = ""

    def __str__(self) -> str:
        return self.instead or f"{self.seconds:.2f}"


def timed(reader: str, path: Path, wanted: list, *, split=False, limit=math.inf, runs=1) -> Timing:
    """The median of some runs. One that takes more than `limit` seconds is stopped."""
    job = {"reader": reader, "path": str(path), "wanted": wanted, "split": split, "limit": min(limit, 600)}
    timings = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as home:
            done = subprocess.run(
                [sys.executable, Path(__file__).with_name("frames_readers.py")],
                input=json.dumps(job),
                env={**os.environ, "LONGLOOK_HOME": home},
                capture_output=True,
                text=True,
            )
        if done.returncode == -signal.SIGALRM:
            return Timing(instead=f">{job['limit']:.2f}")
        if done.returncode:
            print(f"{reader} failed on {path.name}: {done.stderr.strip()[-200:]}", file=sys.stderr)
            return Timing(instead="fails")
        timings.append(Timing(**json.loads(done.stdout)))
    middle = statistics.median_low(timing.seconds for timing in timings)
    return next(timing for timing in timings if timing.seconds == middle)


def peers(path: Path, times: list[float], *, split: bool, to_the_end: bool) -> list[Timing]:
    """Unless `to_the_end`, a peer is stopped once it has lost to an earlier one."""
    timings: list[Timing] = []
    for peer in PEERS:
        limit = math.inf if to_the_end else fastest(timings)
        timings.append(timed(peer, path, times, split=split, limit=limit))
    return timings


def fastest(timings: list[Timing]) -> float:
    return min((timing.seconds for timing in timings), default=math.inf)


def walk() -> list[tuple[int, float, float]]:
    """30 looks of 16 frames. Six times: the overview, three zooms in by 8, and a return to the first."""
    chance, looks = random.Random(0), []
    for _ in range(6):
        descent = [(0.0, float(BASE.seconds))]
        for _ in range(3):
            start, end = descent[-1]
            step, part = (end - start) / 8, chance.randrange(8)
            descent.append((start + part * step, start + (part + 1) * step))
        looks += [(16, *span) for span in [*descent, descent[1]]]
    return looks


def warmed(path: Path) -> Path:
    with path.open("rb", buffering=0) as file:
        while file.read(2**22):
            pass
    return path


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(caption: str, *headings: str) -> None:
    print(f"\n{caption}\n")
    row(*headings)
    row(*["---"] * len(headings))


def compare_cells(paths: dict[str, Path]) -> None:
    table(
        f"Seconds for {COUNT} frames at 320 px on {CORES} cores. Peers fetch the cells' midpoints, called "
        "normally / split over threads; `>` means stopped after losing to another peer. "
        "Gains are against the fastest peer.",
        *("Cell", "`sample`", "`frames_at`", *PEERS, "`sample` gain", "`frames_at` gain", "Peak MB"),
    )
    samples = {}
    for name, path in paths.items():
        look = (COUNT, 0, CELLS[name].seconds)
        samples[name] = sample = timed("longlook_sample", warmed(path), [look], runs=5)
        exact = timed("longlook_exact", path, midpoints(*look), runs=3 if name == "base" else 1)
        plain, split = (
            peers(path, midpoints(*look), split=s, to_the_end=name == "base") for s in (False, True)
        )
        row(
            *(name, sample, exact, *(f"{one} / {other}" for one, other in zip(plain, split, strict=True))),
            f"{fastest(plain + split) / sample.seconds:.1f}x",
            f"{fastest(plain) / exact.seconds:.2f}x / {fastest(split) / exact.seconds:.2f}x",
            f"{max(sample.megabytes, exact.megabytes):.0f}",
        )
    if "base" in samples:
        chosen = [time + 0.001 for time in samples["base"].times]
        plain, split = (peers(paths["base"], chosen, split=s, to_the_end=True) for s in (False, True))
        table(
            "The gain of `sample` comes from choosing frames. The same frames of the base case:",
            "`sample`",
            *PEERS,
        )
        row(samples["base"], *(f"{one} / {other}" for one, other in zip(plain, split, strict=True)))
    if {"base", "10h"} <= samples.keys():
        ratio = samples["10h"].seconds / samples["base"].seconds
        print(f"\n`sample` takes {ratio:.2f}x as long on 10 h as on 1 h.")


def compare_walk(path: Path) -> None:
    seeking = timed("opencv_seeking", warmed(path), walk())
    table("Seconds for a walk of 30 looks of 16 frames on the base case.", "Reader", "Seconds", "Gain")
    row("OpenCV, seeking each frame", seeking, "")
    for label, reader in (("`sample`", "longlook_sample"), ("`frames_at`", "longlook_exact_looks")):
        timing = timed(reader, path, walk())
        row(label, timing, f"{seeking.seconds / timing.seconds:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cells", nargs="*", help=f"any of {', '.join(CELLS)}, walk; all by default")
    parser.add_argument("--footage", type=Path, help="encode the start of this video, not a test pattern")
    parser.add_argument("--only-make", action="store_true", help="generate the videos and time nothing")
    arguments = parser.parse_args()
    names = arguments.cells or [*CELLS, "walk"]
    if unknown := set(names) - {*CELLS, "walk"}:
        parser.error(f"no such cell: {', '.join(unknown)}")
    paths = {name: video_of(CELLS.get(name, BASE), arguments.folder, arguments.footage) for name in names}
    if arguments.only_make:
        return
    walked = paths.pop("walk", None)
    if paths:
        compare_cells(paths)
    if walked:
        compare_walk(walked)


if __name__ == "__main__":
    main()
