"""The command line. Results go to standard output, and all else to standard error."""

import gc
import io
import os
import sys

import typer

from longlook.cli import (
    ask,
    cache,
    chat,
    demo,
    doctor,
    evaluate,
    frames,
    mcp,
    runs,
    search,
    serve,
    train,
    transcript,
)
from longlook.cli.display import showing_events
from longlook.errors import LonglookError

app = typer.Typer(
    help="Ask questions about hours of video and see the frames that prove the answer.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    ask.ask,
    chat.chat,
    search.find,
    search.index,
    frames.info,
    frames.frame,
    frames.sheet,
    frames.clip,
    transcript.transcript,
    serve.serve,
    mcp.mcp,
    doctor.doctor,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.add_typer(evaluate.questions, name="questions")
app.add_typer(runs.runs, name="runs")
app.add_typer(cache.cache, name="cache")
app.add_typer(train.train, name="train")


def main() -> None:
    gc.set_threshold(50_000)  # importing torch makes so many objects that collecting them takes a second
    for stream in (sys.stdout, sys.stderr):  # a name that the console cannot spell must not lose a result
        if isinstance(stream, io.TextIOWrapper):
            as_it_is = stream.isatty() or "PYTHONIOENCODING" in os.environ  # Windows would pipe cp1252
            stream.reconfigure(errors="backslashreplace", encoding=None if as_it_is else "utf-8")
    try:
        with showing_events():
            app(prog_name="longlook", windows_expand_args=False)  # or "talk [1].mp4" is a pattern there
    except (LonglookError, OSError) as error:
        line = " ".join(["Error:", *str(error).split()])
        typer.echo("\n".join([line, *getattr(error, "__notes__", [])]), err=True)
        sys.exit(getattr(error, "exit_code", 1))
    except SystemExit as exit:
        if exit.code == 130:  # Ctrl-C: do not wait for a thread that is still downloading or decoding
            typer.echo("Stopped. What was finished is kept.", err=True)
            os._exit(130)
        raise
