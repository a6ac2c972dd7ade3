"""`longlook find` and `longlook index`."""

import json
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import longlook
from longlook import spans
from longlook.cli import options as flags
from longlook.cli.ask import examined, hurried_by_ctrl_c, place
from longlook.cli.display import printable
from longlook.cli.options import End, Json, Source, Start
from longlook.cli.spreadsheet import check_one_format, print_csv
from longlook.errors import InputError
from longlook.times import format_time

if TYPE_CHECKING:
    from PIL import Image

    from longlook.index import Moment

Sources = Annotated[str, typer.Option("--in", metavar="KINDS", help="What to go through.")]
Coarse = Annotated[
    bool, typer.Option("--coarse", help="Index a frame every 6 s only. Brief events are missed.")
]
Seconds = Annotated[float | None, typer.Option(help="Index for this long at most. Progress is kept.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Ray cluster: auto or HOST:PORT.")
]


def find(
    source: Source,
    query: Annotated[
        str | None,
        typer.Argument(metavar="QUERY", help="What is shown, said or written, such as 'a van at the gate'."),
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Find what looks like this, in place of QUERY.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many moments.")] = 5,
    every: Annotated[
        bool, typer.Option("--all", help="List every occurrence, each checked by the model.")
    ] = False,
    sources: Sources = "picture,speech,screen",
    subtitles: flags.Subtitles = None,
    start: Start = "0",
    end: End = None,
    coarse: Coarse = False,
    max_seconds: Seconds = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    max_frames: flags.MaxFrames = None,
    max_tokens: flags.MaxTokens = None,
    max_cost: flags.MaxCost = None,
    report: flags.Report = None,
    clips: flags.Clips = None,
    as_json: Json = False,
    as_csv: flags.Csv = False,
) -> None:
    """List the moments that match a description, some words or a picture."""
    check_one_format(as_json, as_csv)
    if (query is None) == (picture is None):
        raise InputError("Give either a QUERY in quotes or --picture FILE.")
    keywords: dict[str, Any] = {
        "sources": sources,
        "subtitles": subtitles,
        "start": start,
        "end": end,
        "clips": clips,
        "model": model,
        "base_url": base_url,
        "report": report,
        "max_seconds": max_seconds,
        "max_frames": max_frames,
        "max_tokens": max_tokens,
        "max_cost": max_cost,
    }
    if every and query is not None and not coarse:
        with hurried_by_ctrl_c() as hurry:
            found = longlook.find_all(source, query, hurry=hurry, **keywords)
        _print(found.moments, Path(source).is_dir(), as_json, as_csv)
        typer.echo(printable(f"Found     {len(found.moments)}\n{examined(found.run)}"), err=True)
        if report:
            typer.echo(printable(f"The report is in {report}"), err=True)
    else:
        moments = longlook.find(
            source, _opened(picture) if picture else str(query), top, all=every, coarse=coarse, **keywords
        )
        _print(moments, Path(source).is_dir(), as_json, as_csv)


def _opened(picture: Path) -> "Image.Image":
    from PIL import Image, ImageOps

    try:
        return ImageOps.exif_transpose(Image.open(picture)).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"Cannot read {picture} as a picture: {error}. Give a JPEG, PNG or WebP file."
        ) from None


def _print(moments: list["Moment"], name_files: bool, as_json: bool, as_csv: bool) -> None:
    from longlook.run.answer import plain

    if as_json:
        typer.echo(json.dumps([plain(moment) for moment in moments]))
    elif as_csv:
        print_csv(moments, [field.name for field in fields(longlook.Moment)])
    else:
        for moment in moments:
            typer.echo(printable(_line(moment, name_files)))


def _line(moment: "Moment", name_file: bool) -> str:
    cells = [
        place(moment, name_file),
        f"{format_time(moment.start)} to {format_time(moment.end)}",
        f"score {moment.score:.3f}",
        "weak" if moment.weak else None,
        "+".join(moment.matched),
        moment.quote and f"“{moment.quote}”",
        moment.note,
        moment.clip,
    ]
    return "  ".join(str(cell) for cell in cells if cell)


def index(
    source: Source,
    sources: Sources = "picture,speech,screen",
    start: Start = "0",
    end: End = None,
    coarse: Coarse = False,
    max_seconds: Seconds = None,
    ray: Ray = None,
) -> None:
    """Build the index ahead of `ask` and `find`."""
    keywords: dict[str, Any] = {
        "sources": sources,
        "start": start,
        "end": end,
        "coarse": coarse,
        "max_seconds": max_seconds,
    }
    if ray is None:
        covered = longlook.build_index(source, **keywords)
    else:
        from longlook.evaluation.indexing import build_index_on

        covered = build_index_on(ray, source, **keywords)
    typer.echo(f"{format_time(spans.length(covered), 0)} can be searched.")
