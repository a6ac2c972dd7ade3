"""`longlook demo`: the ordinary `ask`, on a video that is drawn for it."""

import typer

import longlook
from longlook import cache, extras
from longlook.cli.ask import STRONGER, describe
from longlook.times import format_time

_QUESTION = "What colour is the hot-air balloon?"
_OPTIONS = ["Yellow", "Green", "Red", "Purple"]


def demo() -> None:
    """Draw an hour of video and ask a question about it."""
    from longlook.drawing import Visit, balloon, boat, bus, lakeside, write_video
    from longlook.models.embedded.defaults import SMALL_MODEL

    extras.require("local", "The demo", "ask about your own file with a hosted --model")
    wanted = Visit(balloon, "red", 2477, 8)
    others = [Visit(bus, "yellow", 412, 6), Visit(boat, "purple", 1290, 12), Visit(bus, "green", 3105, 6)]
    path = cache.entry("demo", longlook.__version__) / "lakeside.mp4"
    if not path.exists():
        write_video(path, lakeside([wanted, *others]), seconds=3600)
    typer.echo(f"An hour by a lake, with two buses, a boat and a balloon: {path}", err=True)

    typer.echo(f"{_QUESTION} ({', '.join(_OPTIONS)})\n")
    typer.echo(describe(longlook.ask(path, _QUESTION, _OPTIONS, model=f"local:{SMALL_MODEL}")))
    typer.echo(
        f"\nThe balloon was drawn {wanted.colour}, from {format_time(wanted.start, 0)} to "
        f"{format_time(wanted.start + wanted.seconds, 0)}. Now try your own file:\n"
        '  uv run --extra local longlook ask VIDEO "Your question?"'
    )
    typer.echo(f"\n{STRONGER}", err=True)
