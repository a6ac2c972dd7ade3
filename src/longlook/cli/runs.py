"""`longlook runs`: list, show and delete past runs."""

import json
import re
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longlook.cli import ask
from longlook.cli.display import printable
from longlook.cli.options import Json
from longlook.errors import InputError

if TYPE_CHECKING:
    from longlook.run.history import Summary

runs = typer.Typer(rich_markup_mode=None)

Limit = Annotated[int, typer.Option(min=0, help="How many of the newest. 0 lists them all.")]
_NAMING = "An id, its last six characters, or 'last'."
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


@runs.callback(invoke_without_command=True)
def by_default(context: typer.Context, limit: Limit = 20, as_json: Json = False) -> None:
    """List, show and delete past runs."""
    if not context.invoked_subcommand:
        listing(limit, as_json)


@runs.command("list")
def listing(limit: Limit = 20, as_json: Json = False) -> None:
    """List the newest runs, as `longlook runs` alone does."""
    from longlook.run import history

    stored = history.summaries()
    listed = list(islice(stored, limit or None))
    if as_json:
        typer.echo(json.dumps([_fields(run) for run in listed]))
        return
    for run in listed:
        typer.echo(printable(_entry(run)))
    if not listed:
        typer.echo("No run is stored yet. Try: longlook demo", err=True)
    elif next(stored, None):
        typer.echo("There are older runs. List them with: longlook runs --limit 0", err=True)


@runs.command()
def show(
    run: Annotated[str, typer.Argument(help=f"{_NAMING} Or a run's folder, wherever it is.")] = "last",
    as_json: Json = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also save it as a page with its pictures.")
    ] = None,
) -> None:
    """Show a run's answer again, or save its report."""
    from longlook.report import save
    from longlook.run import describe, history

    stored = history.load(run)
    if report:
        typer.echo(printable(f"The report is in {save(stored.folder, report)}"), err=True)
    answer = stored.answer()
    if as_json:
        typer.echo(
            json.dumps(_fields(stored) | (answer.to_dict() if answer else {"usage": asdict(stored.usage)}))
        )
        return
    start = stored.start
    options = "".join(f"\n          {letter}. {option}" for letter, option in start.options.items())
    heading = (
        f"Run       {stored.id}\nVideo     {start.source or _videos(stored)}\nQuestion  {start.question}"
    )
    ending = (
        ask.describe(answer, len(start.videos) > 1)
        if answer
        else f"{stored.status.capitalize()}: {stored.outcome}\n\nSpent     {describe.spent(stored.usage)}"
    )
    typer.echo(printable(f"{heading}{options}\n\n{ending}"))


@runs.command()
def delete(
    named: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help=_NAMING)] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Every run older than 12h, 30d or 8w. 0 is all of them.")
    ] = None,
) -> None:
    """Delete runs, with their pictures."""
    from longlook.run import history

    if bool(named) == (older_than is not None):
        raise InputError("Name the runs to delete, or else give --older-than 30d.")
    # All are found before any goes, so a mistyped name deletes nothing.
    doomed = set(map(history.locate, named) if named else history.older_than(_age(older_than or "")))
    for folder in doomed:
        history.delete(folder)
    typer.echo(f"Deleted {len(doomed):,} run{'s' * (len(doomed) != 1)}.")


def _age(text: str) -> float:
    """A bare number is days: taken as seconds, it would delete nearly everything."""
    if not (age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([hdw]?)", text.strip().lower())):
        raise InputError(f"{text!r} is not an age. Write it like 12h, 30d or 8w.")
    return float(age[1]) * _SECONDS[age[2] or "d"]


def _fields(run: "Summary") -> dict[str, object]:
    asked = {"question", "options", "source", "videos", "strategy", "model"}
    ending = run.answered.answer if run.answered else run.end
    return {
        "id": run.id,
        "started": run.started and run.started.isoformat(),
        "status": run.status,
        **{name: getattr(run.start, name, None) for name in sorted(asked)},
        "text": getattr(ending, "text", None),
        "choice": getattr(ending, "choice", None),
        "folder": str(run.folder),
    }


def _entry(run: "Summary") -> str:
    if not run.start:
        return f"{run.id}  (damaged)"
    outcome = run.outcome if run.status == "answered" else f"({run.status.replace('_', ' ')}) {run.outcome}"
    about, asked, said = map(
        _one_line, (f"{_videos(run)}, {run.start.strategy}", run.start.question, outcome)
    )
    return f"{run.id}  {about}\n    {asked}\n    -> {said}"


def _videos(run: "Summary") -> str:
    from longlook.run.history.lines import file_name

    first, *others = run.start.videos if run.start else [""]
    return file_name(first) + (f" and {len(others)} more" if others else "")


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 96 else f"{line[:93]}..."
