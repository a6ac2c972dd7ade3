"""`longlook eval`, and `longlook questions`, which makes sets for it."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from longlook.cli.display import printable
from longlook.cli.options import Json
from longlook.cli.search import Ray

File = Annotated[
    Path, typer.Argument(metavar="QUESTIONS", help="JSON Lines, CSV, or a --benchmark's own file.")
]
Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")]
Benchmark = Annotated[str | None, typer.Option(metavar="NAME", help="Such as video-mme, lvbench or mlvu.")]
Videos = Annotated[Path | None, typer.Option(metavar="FOLDER", help="By default, the questions' folder.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="CATEGORY", help="Such as duration=long. Repeatable.")
]
Length = Annotated[str, typer.Option(metavar="TIME", help="Of each video.")]
Seed = Annotated[int, typer.Option(help="Decides all that is random.")]

_REASONS = 5

questions = typer.Typer(
    help="Make a set of questions for `eval`.", no_args_is_help=True, rich_markup_mode=None
)


def evaluate(
    file: File,
    out: Out,
    strategy: Annotated[
        list[str] | None,
        typer.Option(help="NAME or NAME:KEY=VALUE,... Repeat it for each. By default, scout and uniform."),
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Add uniform, blind and captions.")] = False,
    model: Annotated[str | None, typer.Option(help="As for `ask`.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="As for `ask`.")] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Marks open answers. By default --model, unless small."),
    ] = None,
    benchmark: Benchmark = None,
    videos: Videos = None,
    only: Only = None,
    limit: Annotated[int | None, typer.Option(help="Ask a random sample of this many.")] = None,
    seed: Seed = 0,
    subtitles: Annotated[bool, typer.Option(help="Whether strategies may read them.")] = True,
    concurrency: Annotated[int | None, typer.Option(help="Questions at once, for each worker.")] = None,
    ray: Ray = None,
    max_frames: Annotated[
        int | None, typer.Option(help="For each question. Gives all strategies one budget.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(help="For each question.")] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="USD", help="For each question.")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="For each question.")] = None,
    as_json: Json = False,
) -> None:
    """Compare strategies on a set of questions. Run it again to go on where it stopped."""
    from longlook import evaluation
    from longlook.evaluation.report.tables import overview

    summary = evaluation.evaluate(
        evaluation.load_questions(file, benchmark, videos=videos, only=only or (), limit=limit, seed=seed),
        out,
        strategy or (),
        model,
        base_url=base_url,
        judge=judge,
        benchmark=benchmark,
        baselines=baselines,
        subtitles=subtitles,
        concurrency=concurrency,
        ray=ray,
        max_frames=max_frames,
        max_tokens=max_tokens,
        max_cost=max_cost,
        max_seconds=max_seconds,
    )
    typer.echo(json.dumps(summary) if as_json else printable(overview(summary)))
    typer.echo(printable("\n".join(["", *_failures(summary), _where_to_look(out)])), err=True)


def _failures(summary: dict[str, dict[str, Any]]) -> list[str]:
    reasons = sum((Counter(figures["failures"]) for figures in summary.values()), Counter[str]())
    if not reasons:
        return []
    lines = [f"Failed and counted as wrong: {reasons.total()}. Run this again to retry only those."]
    lines += [f"  {count} x {reason}" for reason, count in reasons.most_common(_REASONS)]
    if len(reasons) > _REASONS:
        lines.append(f"  and {len(reasons) - _REASONS} more reasons")
    return lines


def _where_to_look(out: Path) -> str:
    return (
        f"Categories are in {out / 'summary.md'}, and each answer with its trace in results.csv.\n"
        "To go through one: longlook runs show TRACE --report trace.html"
    )


@questions.command()
def generate(
    out: Out,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="brief, count, order, text, change, absent or topic. By default, all."),
    ] = None,
    count: Annotated[int, typer.Option(help="Videos of each kind.")] = 1,
    length: Length = "30m",
    event_seconds: Annotated[int, typer.Option(help="How long a thing is in view.")] = 6,
    seed: Seed = 0,
) -> None:
    """Draw long videos, each with a question whose answer is exact."""
    from longlook import evaluation

    path = evaluation.generate(
        out, kind or (), count=count, length=length, event_seconds=event_seconds, seed=seed
    )
    typer.echo(printable(str(path)))


@questions.command()
def lengthen(
    file: File,
    out: Out,
    benchmark: Benchmark = None,
    videos: Videos = None,
    only: Only = None,
    length: Length = "10h",
    seed: Seed = 0,
) -> None:
    """Hide each question's video among others of the set, to make a much longer one."""
    from longlook import evaluation

    items = evaluation.load_questions(file, benchmark, videos=videos, only=only or ())
    typer.echo(printable(str(evaluation.lengthen(items, out, length=length, seed=seed))))
