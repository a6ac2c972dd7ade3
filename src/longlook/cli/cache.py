"""`longlook cache`: what is stored, and clearing it."""

import json
from collections.abc import Sequence
from typing import Annotated

import typer

from longlook.cache import Stored, about_video, clear, stored
from longlook.cli.display import printable
from longlook.cli.options import Json
from longlook.errors import InputError
from longlook.paths import bytes_in, cache_folder, runs_folder

cache = typer.Typer(rich_markup_mode=None)

KINDS = {
    "index": "picture indexes",
    "speech": "transcribed speech",
    "screen": "text read off the picture",
    "words": "lines of text as the search encoded them",
    "questions": "what picture search knows of questions in general",
    "downloads": "videos fetched from URLs",
    "clips": "clips cut for the web app",
    "encodings": "pictures as an embedded model encoded them",
    "captions": "descriptions that a model wrote",
    "replies": "replies for an unfinished evaluation",
    "scans": "seek points of files that list none",
    "folders": "the lengths and sizes of a folder's videos",
    "subtitles": "subtitles from inside files",
    "demo": "the demo's video",
    "sight": "which servers see pictures",
    "cluster": "a mark that shows whether a cluster shares the cache",
}


@cache.callback(invoke_without_command=True)
def sizes(context: typer.Context, as_json: Json = False) -> None:
    """Show how much stored work there is, or clear it."""
    if context.invoked_subcommand:
        return
    from longlook.settings import load_settings

    entries, limit, runs = stored(), round(load_settings().cache_gb * 1e9), bytes_in(runs_folder())
    by_kind = {kind: [entry for entry in entries if entry.kind == kind] for kind in _kinds(entries)}
    if as_json:
        kinds = {kind: {"entries": len(some), "bytes": _bytes(some)} for kind, some in by_kind.items()}
        whole = {"folder": str(cache_folder()), "bytes": _bytes(entries), "limit_bytes": limit}
        typer.echo(
            json.dumps(whole | {"kinds": kinds, "runs": {"folder": str(runs_folder()), "bytes": runs}})
        )
        return
    lines = [f"The cache holds {_size(_bytes(entries))} of {_size(limit)}, in {cache_folder()}"]
    for kind in sorted(by_kind, key=lambda kind: -_bytes(by_kind[kind])):
        lines.append(f"  {kind:<10} {_size(_bytes(by_kind[kind])):>9}  {KINDS.get(kind, '')}".rstrip())
    lines.append(f"Past runs hold {_size(runs)}, in {runs_folder()}")
    typer.echo(printable("\n".join(lines)))
    typer.echo("To free space: longlook cache clear [KIND], longlook runs delete --older-than 30d", err=True)


@cache.command("clear")
def clearing(
    kinds: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KIND]...", help="As `longlook cache` lists them. By default, all."),
    ] = None,
    video: Annotated[str | None, typer.Option(help="Only the work on this file, folder or URL.")] = None,
) -> None:
    """Delete stored work. Past runs stay, and so does what a running longlook is using."""
    entries = stored()
    known = sorted({*KINDS, *_kinds(entries)})
    if unknown := [kind for kind in kinds or () if kind not in known]:
        raise InputError(f"There is no kind {unknown[0]!r}. Use one of {', '.join(known)}, or --video FILE.")
    if video is not None:
        entries = _work_on(video, entries)
    entries = [entry for entry in entries if not kinds or entry.kind in kinds]
    kept = clear(entries)
    typer.echo(f"Freed {_size(_bytes(entries) - _bytes(kept))}.")
    if kept:
        typer.echo(
            f"Kept {_size(_bytes(kept))} that is in use. Clear again when that longlook has ended.", err=True
        )


def _work_on(source: str, entries: list[Stored]) -> list[Stored]:
    from longlook.video.sources import is_url, locate, videos_in

    if is_url(source):
        return about_video(entries, [], source)
    path = locate(source)
    return about_video(entries, videos_in(path) if path.is_dir() else [path])


def _kinds(entries: Sequence[Stored]) -> list[str]:
    return sorted({entry.kind for entry in entries})


def _bytes(entries: Sequence[Stored]) -> int:
    return sum(entry.bytes for entry in entries)


def _size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)
