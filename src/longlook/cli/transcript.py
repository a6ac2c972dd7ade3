"""`longlook transcript`."""

from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

import longlook
from longlook.cli.display import printable
from longlook.cli.options import End, Source, Start
from longlook.errors import InputError

Format = Literal["srt", "vtt", "txt"]


def transcript(
    source: Source,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A .srt, .vtt or .txt file to write.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="By default, that of --out, or else txt.")] = None,
    start: Start = "0",
    end: End = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="The spoken language, such as pt. By default, detected."),
    ] = None,
    speech_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Whisper, such as openai/whisper-small.")
    ] = None,
    subtitles: Annotated[Path | None, typer.Option(metavar="FILE", help="Read these subtitles.")] = None,
    ignore_subtitles: Annotated[
        bool, typer.Option("--ignore-subtitles", help="Transcribe even if the video has subtitles.")
    ] = False,
    max_seconds: Annotated[
        float | None, typer.Option(help="Work this long at most. Progress is kept.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace --out if it exists.")] = False,
) -> None:
    """Write down what is said, as text, SRT or WebVTT."""
    from longlook.index.subtitles.writing import as_text

    chosen = format or _format_of(out)
    _refuse_to_replace(out, overwrite)
    cues = longlook.transcribe(
        source,
        start=start,
        end=end,
        language=language,
        speech_model=speech_model,
        subtitles=subtitles,
        ignore_subtitles=ignore_subtitles,
        max_seconds=max_seconds,
    )
    text = printable(as_text(cues, chosen))
    if out is None:
        typer.echo(text, nl=False)
    elif cues:
        from longlook.video.output import writing

        _refuse_to_replace(out, overwrite)  # hours may have passed
        with writing(out, [out.suffix.lower()], [Path(source)] if Path(source).is_file() else []) as partial:
            partial.write_text(text, encoding="utf-8")
        typer.echo(printable(str(out)))


def _format_of(out: Path | None) -> Format:
    formats: dict[str, Format] = {f".{name}": name for name in get_args(Format)}
    if out and out.suffix.lower() not in formats:
        raise InputError(f"Cannot tell a format from {out}. End it in .srt, .vtt or .txt, or give --format.")
    return formats[out.suffix.lower()] if out else "txt"


def _refuse_to_replace(out: Path | None, overwrite: bool) -> None:
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. Give a file name, such as {out / 'transcript.srt'}.")
    if out and out.exists() and not overwrite:
        raise InputError(f"{out} exists. Give another name, or add --overwrite.")
