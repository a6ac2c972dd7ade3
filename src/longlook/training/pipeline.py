"""A whole recipe, each stage in its own folder, so that running it again goes on where it stopped."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longlook import events
from longlook.errors import InputError, LonglookError
from longlook.evaluation import Item, evaluate
from longlook.strategies.zoomer.defaults import prompts_of
from longlook.training.episodes import data
from longlook.training.episodes.collect import collect, reflect
from longlook.training.episodes.experts import MISSED
from longlook.training.episodes.journal import Tally
from longlook.training.lamps import draw_lamps
from longlook.training.questions import read_questions
from longlook.training.recipe import TINY, Recipe, processes
from longlook.training.stages import find_weights, grpo, sft

ZOOMING, DENIED = "zoomer", "zoomer:zooms=0"


def run_recipe(recipe: Recipe, out: Path) -> dict[str, Any]:
    """Gives the trained `model`, and the `accuracy` of each stage on the test questions, if there are any."""
    _check(recipe, out)
    items, test = questions_of(recipe, out)
    model, accuracy = starting_model(recipe, items, out), {}
    if recipe.cold_start:
        model = _cold_start(recipe, items, model, out)
        accuracy["sft"] = examine(recipe, test, Path(model), [ZOOMING] if recipe.rl else [ZOOMING, DENIED])
    if recipe.rl:
        events.notice("Learning from rewards.")
        model = str(grpo(items, model, out / "grpo", recipe))
        accuracy["grpo"] = examine(recipe, test, Path(model), [ZOOMING, DENIED])
    return {"model": model, "questions": len(test), "accuracy": accuracy if test else {}}


def _check(recipe: Recipe, out: Path) -> None:
    """A mistake in a late stage's settings should not wait for the early ones, nor a plain one for torch."""
    if processes() > 1:
        raise InputError("`train run` is one process. Launch `train sft` and `train grpo` for several.")
    if not recipe.model or not (recipe.cold_start or recipe.rl):
        raise InputError("There is nothing to train. Set the recipe's model, and cold_start or rl.")
    if recipe.questions:
        count = len(questions_of(recipe, out)[0])
    elif recipe.lamps:
        count = recipe.lamps.train
    else:
        raise InputError("The recipe names no questions. Add --set questions=FILE.")
    recipe.sft.check_batch()
    if recipe.rl:
        recipe.grpo.check_rounds(count)

    from longlook.training.learning.grpo import grpo_arguments
    from longlook.training.learning.sft import sft_arguments

    sft_arguments(recipe, out)
    if recipe.rl:
        grpo_arguments(recipe, out)


def questions_of(recipe: Recipe, out: Path) -> tuple[list[Item], list[Item]]:
    """To train on, and to test on."""
    train, test = recipe.questions, recipe.test
    if not train and recipe.lamps:
        train = draw_lamps(out / "videos" / "train", recipe.lamps.train, f"train-{recipe.seed}")
        test = test or draw_lamps(out / "videos" / "test", recipe.lamps.test, f"test-{recipe.seed}")
    how = recipe.benchmark, recipe.videos, recipe.seed
    return read_questions(train, *how) if train else [], read_questions(test, *how) if test else []


def starting_model(recipe: Recipe, items: Sequence[Item], out: Path) -> str:
    if recipe.model != TINY:
        return find_weights(recipe.model or "").name
    from longlook.training.learning.tiny import tiny_model

    episodes = data.load(_exemplars(recipe, items, out))["messages"]
    texts = (block["text"] or "" for messages in episodes for said in messages for block in said["content"])
    after_a_miss = [MISSED, *re.split("{[{%#].*?[}%#]}", prompts_of(recipe.zoomer))]  # which no exemplar has
    return str(tiny_model([*texts, *after_a_miss], out / "base", recipe.seed))


def examine(recipe: Recipe, test: Sequence[Item], model: Path, strategies: Sequence[str]) -> dict[str, float]:
    """Through `ask` itself, so that the figure is what a user of the folder gets."""
    if not test:
        return {}
    out, name = model.with_name(f"test-{model.name}"), f"local:{model.absolute()}"
    summary = evaluate(test, out, strategies, name, judge=recipe.open_judge(), subtitles=False)
    return {strategy: summary[strategy]["accuracy"] for strategy in strategies}


def _cold_start(recipe: Recipe, items: Sequence[Item], base: str, out: Path) -> str:
    episodes = _exemplars(recipe, items, out)
    if recipe.reflection:
        events.notice("Fine-tuning a student on the expert's episodes, for the expert to correct.")
        student = sft([episodes], base, out / "student", recipe)
        _require_all(reflect(items, str(student.absolute()), episodes, out / "reflections", recipe))
        episodes, base = out / "reflections", base if recipe.restart else str(student)
    events.notice(f"Fine-tuning on {episodes}.")
    return str(sft([episodes], base, out / "sft", recipe))


def _exemplars(recipe: Recipe, items: Sequence[Item], out: Path) -> Path:
    _require_all(collect(items, out / "exemplars", recipe))
    return out / "exemplars"


def _require_all(tally: Tally) -> None:
    """Later stages cannot be resumed on data that has grown since. A broken video is not waited for."""
    if tally.played + tally.unplayable < tally.questions:
        raise LonglookError(
            f"Only {tally.played} of {tally.questions} questions were played. Run the command again, or "
            "lower the recipe's limit."
        )
