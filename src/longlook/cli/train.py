"""`longlook train`: teach a model to zoom."""

import json
import os
import shlex
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longlook.cli.display import printable
from longlook.cli.evaluate import Benchmark, File, Out, Videos
from longlook.cli.options import Json
from longlook.extras import require

if TYPE_CHECKING:
    from longlook.evaluation import Item
    from longlook.training.episodes.journal import Tally
    from longlook.training.recipe import Recipe

_RECIPES = "cpu, smolvlm, paper, or a TOML file."
Named = Annotated[str, typer.Argument(metavar="RECIPE", help=_RECIPES)]
From = Annotated[str | None, typer.Option("--recipe", metavar="RECIPE", help=_RECIPES)]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Such as grpo.beta=0. Repeatable.")
]
Start = Annotated[str | None, typer.Option(metavar="NAME", help="A hub name or a folder to start from.")]
Expert = Annotated[
    str | None,
    typer.Option("--expert", "--model", metavar="MODEL", help="As for `ask`. By default, a script plays."),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The expert's server.")]
Limit = Annotated[int | None, typer.Option(help="Play a random sample of this many questions.")]
MaxTokens = Annotated[int | None, typer.Option(help="For the expert, this time. By default 20 million.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="For the expert, this time.")]

train = typer.Typer(
    help="Teach a model to zoom. Run any of these again to go on where it stopped.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@train.command()
def run(recipe: Named, out: Out, changes: Changes = None, as_json: Json = False) -> None:
    """Run every stage of a recipe. `cpu` needs no GPU, key or download."""
    chosen = _recipe(recipe, changes)
    from longlook.training.pipeline import ZOOMING, run_recipe

    result = run_recipe(chosen, out)
    if as_json:
        return typer.echo(json.dumps(result))
    for stage, figures in result["accuracy"].items():
        for strategy, share in figures.items():
            how = "" if strategy == ZOOMING else ", denied its zoom"
            typer.echo(f"After {stage}{how}: {share:.1%} of {result['questions']} test questions right")
    return _announce(Path(result["model"]))


@train.command()
def recipe(name: Named) -> None:
    """Print a recipe, to copy and change."""
    from longlook.text import read_text
    from longlook.training.recipe import locate

    typer.echo(printable(read_text(locate(name))), nl=False)


@train.command()
def collect(
    file: File,
    out: Out,
    expert: Expert = None,
    base_url: BaseUrl = None,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    benchmark: Benchmark = None,
    videos: Videos = None,
    recipe: From = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Let an expert play, and keep its episodes that are right and well-formed."""
    budget = {"limit": limit, "max_tokens": max_tokens, "max_cost": max_cost}
    chosen = _recipe(recipe, changes, expert=expert, base_url=base_url, collect=budget)
    items = _questions(file, benchmark, videos, chosen)
    from longlook.training.episodes import collect

    _report(collect.collect(items, out, chosen), "expert", out, as_json)


@train.command()
def reflect(
    file: File,
    out: Out,
    student: Annotated[str, typer.Option(metavar="MODEL", help="Its folder, or as for `ask`.")],
    exemplars: Annotated[Path, typer.Option(metavar="DATA", help="What it was fine-tuned on.")],
    expert: Expert = None,
    base_url: BaseUrl = None,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    benchmark: Benchmark = None,
    videos: Videos = None,
    recipe: From = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Let an expert correct a student's wrong episodes, and mix those with the exemplars."""
    budget = {"limit": limit, "max_tokens": max_tokens, "max_cost": max_cost}
    chosen = _recipe(recipe, changes, expert=expert, base_url=base_url, reflect=budget)
    items = _questions(file, benchmark, videos, chosen)
    from longlook.training.episodes import collect

    _report(collect.reflect(items, student, exemplars, out, chosen), "student", out, as_json)


@train.command()
def export(data: Annotated[Path, typer.Argument(help="The --out of collect or reflect.")], out: Out) -> None:
    """Write episodes in LLaMA-Factory's format."""
    require("train", "Training")
    from longlook.training.episodes import sharegpt

    typer.echo(printable(str(sharegpt.export(data, out))))


@train.command()
def sft(
    data: Annotated[
        list[Path], typer.Argument(help="The --out of collect or reflect, or LLaMA-Factory's JSON.")
    ],
    out: Out,
    model: Start = None,
    recipe: From = None,
    changes: Changes = None,
) -> None:
    """Fine-tune on episodes, in full or with --set sft.lora=16."""
    chosen = _recipe(recipe, changes, model=model)
    from longlook.training import stages

    _announce(stages.sft(data, chosen.model or "", out, chosen))


@train.command()
def grpo(
    file: File,
    out: Out,
    model: Annotated[str, typer.Option(metavar="NAME", help="The --out of sft, or a hub name.")],
    benchmark: Benchmark = None,
    videos: Videos = None,
    recipe: From = None,
    changes: Changes = None,
) -> None:
    """Learn from the rewards of the model's own episodes."""
    chosen = _recipe(recipe, changes)
    items = _questions(file, benchmark, videos, chosen)
    from longlook.training import stages

    _announce(stages.grpo(items, model, out, chosen))


def _recipe(name: str | None, changes: list[str] | None, **flags: object) -> "Recipe":
    require("train", "Training")
    from longlook.training.recipe import load_recipe

    return load_recipe(name, changes or (), **flags)


def _questions(file: Path, benchmark: str | None, videos: Path | None, recipe: "Recipe") -> list["Item"]:
    from longlook.training.questions import read_questions

    return read_questions(file, benchmark or recipe.benchmark, videos or recipe.videos, recipe.seed)


def _report(tally: "Tally", player: str, out: Path, as_json: bool) -> None:
    cost = f" and ${tally.spent.cost_usd:.2f}" if tally.spent.cost_usd else ""
    text = (
        f"The {player} played {tally.played} of {tally.questions} questions: {tally.right} right, "
        f"{tally.well_formed} well-formed. {tally.kept} new episodes are kept in {out}."
        + (f" {tally.unplayable} could not be played." if tally.unplayable else "")
        + (f" This run spent {tally.spent.tokens:,} tokens{cost}." if tally.spent.tokens else "")
    )
    typer.echo(json.dumps(asdict(tally)) if as_json else printable(text))


def _announce(model: Path) -> None:
    from longlook.training.recipe import leads

    if leads():
        typer.echo(printable(f"The curves are in {model / 'curves.png'}. To use the model:"))
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        typer.echo(
            printable(f"longlook ask VIDEO QUESTION --strategy zoomer --model {join([f'local:{model}'])}")
        )
