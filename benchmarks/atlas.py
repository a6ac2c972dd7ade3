"""How the atlas strategy's cost grows with a video's length, and how its speed grows with workers.

    python -m benchmarks.atlas growth      # also draws docs/images/atlas-growth.png
    python -m benchmarks.atlas workers

The models are stand-ins that read the pixels and text they are sent, so this measures the search alone.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import longlook
from tests.fakes import FakeModel, squares_video
from tests.models.hosted.server import Server
from tests.strategies.atlas.lamp import lamp_video
from tests.strategies.atlas.readers import LampFinder, Spotter, cells_in

FPS = 25
LENGTHS = {"1 min": 60, "10 min": 600, "1 h": 3600, "10 h": 36_000}
PLOT = Path(__file__).parents[1] / "docs/images/atlas-growth.png"
DELAY, REGIONS = 2.0, 56


def growth(folder: Path, trials: int) -> None:
    """A lamp comes on at a random frame, which the search has to name."""
    chance, frames = random.Random(0), {}
    print("length  exact  frames (least, mean, most)  calls")
    for name, seconds in LENGTHS.items():
        answers, exact = [], 0
        for trial in range(trials):
            first_lit = chance.randrange(seconds * FPS)
            video = lamp_video(folder / f"{seconds}-{trial}.mp4", seconds, FPS, first_lit)
            model = FakeModel(LampFinder())
            answers.append(longlook.ask(video, "When is it lit?", strategy="atlas:depth=frame", model=model))
            exact += round(answers[-1].evidence[0].time * FPS) == first_lit
            video.unlink()
        used = frames[seconds] = [answer.usage.frames for answer in answers]
        calls = statistics.mean(answer.usage.model_calls for answer in answers)
        spread = f"{min(used)}, {statistics.mean(used):.0f}, {max(used)}"
        print(f"{name:8}{f'{exact}/{trials}':7}{spread:28}{calls:.1f}")
    print(f"10 h against 10 min: {sum(frames[36_000]) / sum(frames[600]):.2f} times the frames")
    plot(frames)


def plot(frames: dict[int, list[int]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes, lengths = figure.subplots(), list(frames)
    axes.plot(lengths, lengths, "--", color="grey", label="One frame a second")
    axes.plot(lengths, list(map(statistics.mean, frames.values())), "o-", label="atlas:depth=frame, mean")
    axes.fill_between(
        lengths, *([bound(used) for used in frames.values()] for bound in (min, max)), alpha=0.2
    )
    axes.set(xscale="log", yscale="log", xlabel=f"Length of the video, at {FPS} fps", ylabel="Frames shown")
    axes.set_xticks(lengths, list(LENGTHS))
    axes.minorticks_off()
    axes.set_title("Finding the exact frame at which a lamp comes on")
    axes.legend(frameon=False)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=120)


class Thorough(Spotter):
    def probe(self, prompt):
        return {"top": [{"id": cell.id} for cell in cells_in(prompt)]}


def workers(folder: Path) -> None:
    """The same regions and calls with 7 workers and with 1, timed from `ask` to its answer."""
    video = squares_video(folder / "hour.mp4", 3600, [("red", 3100, 3140)], fps=2)
    seconds = {}
    with Server(Thorough().answer) as server:
        flags = {"model": "openai-chat:gpt-4.1", "base_url": server.url}
        longlook.ask(video, "Which colour?", strategy="atlas:depth=0", **flags)  # loads the client library
        server.delay = DELAY
        for count in (7, 1):
            strategy = f"atlas:mode=bfs,steps=1,total_steps={REGIONS},workers={count}"
            started = time.perf_counter()
            answer = longlook.ask(video, "Which colour?", strategy=strategy, **flags)
            seconds[count], usage = time.perf_counter() - started, answer.usage
            work = f"{usage.model_calls} calls and {usage.frames} frames"
            print(f"workers={count}: {answer.text!r} in {seconds[count]:.1f} s, with {work}")
    print(f"7 workers are {seconds[1] / seconds[7]:.2f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["growth", "workers"])
    parser.add_argument("--trials", type=int, default=5, help="of each length, for growth")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LONGLOOK_HOME"] = scratch
        if arguments.what == "growth":
            growth(Path(scratch), arguments.trials)
        else:
            workers(Path(scratch))
