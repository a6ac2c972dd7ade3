"""`longlook chat`."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import typer

import longlook
from longlook.cli import options as flags
from longlook.cli.ask import STRONGER, hurried_by_ctrl_c, print_answer
from longlook.cli.display import printable
from longlook.errors import LonglookError


def chat(
    source: flags.Source,
    strategy: flags.Strategy = "scout",
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    subtitles: flags.Subtitles = None,
    start: flags.Start = "0",
    end: flags.End = None,
    max_frames: flags.MaxFrames = None,
    max_tokens: flags.MaxTokens = None,
    max_cost: flags.MaxCost = None,
    max_seconds: flags.MaxSeconds = None,
    as_json: flags.Json = False,
) -> None:
    """Ask one question after another. Each may refer to the earlier ones, and has its own limits."""
    limits = {
        "max_frames": max_frames,
        "max_tokens": max_tokens,
        "max_cost": max_cost,
        "max_seconds": max_seconds,
    }
    talk = longlook.Chat(
        source, strategy, model, base_url=base_url, subtitles=subtitles, start=start, end=end, **limits
    )
    for question in _questions():
        if not (as_json or sys.stdin.isatty()):  # or the answers would run together
            typer.echo("\n" * bool(talk.answers) + printable(f"> {question}"))
        try:
            with hurried_by_ctrl_c() as hurry:
                print_answer(talk.ask(question, hurry=hurry), source, as_json)
        except LonglookError as error:
            if not (talk.answers and sys.stdin.isatty()):  # a person keeps the conversation and may try again
                raise
            typer.echo(printable(f"Error: {error}"), err=True)
    if any(answer.small_model for answer in talk.answers):
        typer.echo(f"\n{STRONGER}", err=True)


def _questions() -> Iterator[str]:
    """A line each, typed or piped."""
    if typed := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` line editing, and Windows has its own)
        typer.echo("Type a question, or exit.", err=True)
    elif isinstance(sys.stdin, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")  # Windows would read a pipe as cp1252
    with suppress(EOFError):
        while (line := input("\n> " * typed).strip()).lower() not in ("exit", "quit"):
            if line:
                yield line
