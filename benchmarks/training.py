"""Does training teach a model to zoom? Every part goes on from what FOLDER already holds.

python -m benchmarks.training FOLDER seeds [--seeds 4 5 6]   the cpu recipe, from nothing
python -m benchmarks.training FOLDER ablations               each shares the first seed's earlier stages
python -m benchmarks.training FOLDER smolvlm                 well-formed episodes before and after LoRA
"""

import argparse
import csv
import json
import time
from pathlib import Path
from statistics import fmean

from longlook.training.episodes.collect import collect
from longlook.training.lamps import draw_lamps
from longlook.training.pipeline import ZOOMING, examine, questions_of, run_recipe
from longlook.training.questions import read_questions
from longlook.training.recipe import load_recipe
from longlook.training.stages import grpo, sft


def curve(model: Path, name: str) -> list[float]:
    with (model / "curves.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def report(name: str, model: Path, **figures: object) -> None:
    for measure in ("accuracy", "zooms"):
        rounds = curve(model, f"played/{measure}")
        figures[f"{measure}, first and last five rounds"] = [fmean(rounds[:5]), fmean(rounds[-5:])]
    print(name, json.dumps(figures), flush=True)


def seeds(folder: Path, numbers: list[int]) -> None:
    for seed in numbers:
        out, started = folder / f"seed-{seed}", time.process_time()
        accuracy = run_recipe(load_recipe("cpu", seed=seed), out)["accuracy"]
        report(f"seed {seed}", out / "grpo", **accuracy, cpu_seconds=round(time.process_time() - started))


def ablations(folder: Path, numbers: list[int]) -> None:
    out = folder / f"seed-{numbers[0]}"
    # As many steps as the full recipe takes, on the exemplars alone.
    sft([out / "exemplars"], str(out / "student"), out / "exemplars-sft", load_recipe("cpu", seed=numbers[0]))
    for name, start, changes in (
        ("no-tool-bonus", "sft", ["reward.zoom=0"]),
        ("no-reflection", "exemplars-sft", []),
        ("no-cold-start", "base", []),
    ):
        recipe = load_recipe("cpu", changes, seed=numbers[0])
        items, test = questions_of(recipe, out)
        model = grpo(items, str(out / start), out / name, recipe)
        report(name, model, **examine(recipe, test, model, [ZOOMING]))


def smolvlm(folder: Path, numbers: list[int]) -> None:
    out, recipe = folder / "smolvlm", load_recipe("smolvlm", seed=1)
    started = time.process_time()
    accuracy = run_recipe(recipe, out)["accuracy"]
    print("gradient norms", curve(out / "grpo", "grad_norm"), flush=True)
    report("smolvlm", out / "grpo", **accuracy, cpu_seconds=round(time.process_time() - started))

    unseen = read_questions(draw_lamps(out / "videos" / "format", 30, "format"))
    # Untrained, it is given the full instructions, and more room to follow them.
    told = recipe.zoomer.model_copy(update={"prompts": None, "reply_tokens": 128})
    for name, model, settings in (("before", recipe.model, told), ("after", out / "sft", recipe.zoomer)):
        greedy = recipe.collect.model_copy(
            update={"temperature": 0, "limit": 10 if name == "before" else None}
        )
        playing = recipe.model_copy(
            update={"expert": f"local:{model}", "zoomer": settings, "collect": greedy}
        )
        tally = collect(unseen, out / f"format-{name}", playing)
        print(f"{name}: {tally.well_formed} of {tally.played} well-formed, {tally.right} right", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seeds, ablations, smolvlm)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[4, 5, 6])
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given.folder.absolute(), given.seeds)
