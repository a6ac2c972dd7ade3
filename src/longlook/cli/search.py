"""`longlook find` and `longlook index`."""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import longlook
from longlook import spans
from longlook.cli.ask import place
from longlook.cli.display import printable
from longlook.cli.options import End, Json, Source, Start
from longlook.errors import InputError
from longlook.times import format_time

Coarse = Annotated[
    bool, typer.Option("--coarse", help="Index a frame every 6 s only. Brief events are missed.")
]
Seconds = Annotated[float | None, typer.Option(help="Index for this long at most. Progress is kept.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Ray cluster: auto or HOST:PORT.")
]


def find(
    source: Source,
    query: Annotated[str, typer.Argument(help="What the picture shows, such as 'a van at the gate'.")],
    top: Annotated[int, typer.Option(help="How many moments.")] = 5,
    start: Start = "0",
    end: End = None,
    coarse: Coarse = False,
    max_seconds: Seconds = None,
    clips: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save each moment as a video.")] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """List the moments that look most like a description."""
    from dataclasses import fields

    from longlook.run.answer import plain

    if as_json and as_csv:
        raise InputError("--json and --csv both go to standard output. Choose one.")
    moments = longlook.find(
        source, query, top, start=start, end=end, coarse=coarse, max_seconds=max_seconds, clips=clips
    )
    if as_json:
        typer.echo(json.dumps([plain(moment) for moment in moments]))
    elif as_csv:
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(field.name for field in fields(longlook.Moment))
        table.writerows(plain(moment).values() for moment in moments)  # paths are absolute, so never formulas
    else:
        for moment in moments:
            lasts = f"{format_time(moment.start)} to {format_time(moment.end)}"
            remarks = f"{'  weak' * moment.weak}{f'  {moment.clip}' if moment.clip else ''}"
            typer.echo(
                printable(
                    f"{place(moment, Path(source).is_dir())}  {lasts}  score {moment.score:.3f}{remarks}"
                )
            )


def index(
    source: Source,
    start: Start = "0",
    end: End = None,
    coarse: Coarse = False,
    max_seconds: Seconds = None,
    ray: Ray = None,
) -> None:
    """Build the picture index ahead of `ask` and `find`."""
    if ray is None:
        covered = longlook.build_index(source, start=start, end=end, coarse=coarse, max_seconds=max_seconds)
    else:
        from longlook.evaluation.indexing import build_index_on

        covered = build_index_on(ray, source, start=start, end=end, coarse=coarse, max_seconds=max_seconds)
    typer.echo(f"{format_time(spans.length(covered), 0)} can be searched.")
