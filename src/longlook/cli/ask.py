"""`longlook ask`, and how an answer reads in a terminal."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import longlook
from longlook import events
from longlook.cli import options as flags
from longlook.cli.display import printable
from longlook.cli.spreadsheet import check_one_format, print_csv
from longlook.times import format_time

if TYPE_CHECKING:
    from longlook.index import Moment
    from longlook.run import Answer, Evidence

_LISTED = 8
STRONGER = (
    "This is a small model, so check its frames. For better answers add --model ollama:qwen3.5:9b, "
    "--model local:Qwen/Qwen3.5-4B or a hosted one (openai:NAME, anthropic:NAME, google:NAME)."
)


def ask(
    source: flags.Source,
    question: Annotated[str, typer.Argument(help="In quotes.")],
    option: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="One possible answer. Repeat it for each.")
    ] = None,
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
    report: flags.Report = None,
    clips: flags.Clips = None,
    as_json: flags.Json = False,
    as_csv: flags.Csv = False,
) -> None:
    """Answer a question, with the frames that prove it."""
    check_one_format(as_json, as_csv)
    with hurried_by_ctrl_c() as hurry:
        answer = longlook.ask(
            source,
            question,
            option,
            strategy,
            model,
            base_url=base_url,
            subtitles=subtitles,
            start=start,
            end=end,
            max_frames=max_frames,
            max_tokens=max_tokens,
            max_cost=max_cost,
            max_seconds=max_seconds,
            report=report,
            clips=clips,
            hurry=hurry,
        )
    if as_csv:
        print_csv(answer.evidence, ["time", "video", "position", "clock", "note", "quote", "path", "clip"])
        typer.echo(printable(f"{answer.text}\n{examined(answer)}"), err=True)
    else:
        print_answer(answer, source, as_json)
    if report:
        typer.echo(f"The report is in {report}", err=True)
    if answer.small_model:
        typer.echo(f"\n{STRONGER}", err=True)


@contextmanager
def hurried_by_ctrl_c() -> Iterator[threading.Event]:
    """Once a run has begun, the first Ctrl-C asks it for the best answer so far. Any other stops at once."""
    hurry, begun = threading.Event(), threading.Event()

    def interrupted(*_: object) -> None:
        if hurry.is_set() or not begun.is_set():
            raise KeyboardInterrupt
        hurry.set()
        typer.echo("\nAnswering from what was seen so far. Press Ctrl-C again to stop now.", err=True)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        with events.listen(lambda event: begun.set() if event.kind == "start" else None):
            yield hurry
    finally:
        signal.signal(signal.SIGINT, before)


def print_answer(answer: "Answer", source: str, as_json: bool) -> None:
    typer.echo(json.dumps(answer.to_dict()) if as_json else describe(answer, Path(source).is_dir()))


def describe(answer: "Answer", name_files: bool = False) -> str:
    *quotes, stated = answer.text.split("\n") if answer.choice else [answer.text]
    lines = [*quotes, f"{answer.choice}. {stated}" if answer.choice else stated, ""]
    note = None
    for evidence in answer.evidence[:_LISTED]:
        if evidence.note != note:
            note = evidence.note
            lines.append(f"Evidence  {note}".rstrip())
        lines.append(f"  {place(evidence, name_files)}  {evidence.path}")
        if evidence.clip:
            lines.append(f"{'':14}{evidence.clip}")
        if evidence.quote and evidence.quote not in answer.text:
            lines.append(f"{'':14}“{evidence.quote}”")
    if len(answer.evidence) > _LISTED:
        lines.append(f"  and {len(answer.evidence) - _LISTED} more in the same folder")
    if any(evidence.source == "screen" for evidence in answer.evidence):
        lines.append("  Text on screen is read by OCR. Check symbols and codes against the picture.")
    return printable("\n".join([*lines, examined(answer)]))


def examined(answer: "Answer") -> str:
    from longlook.run.describe import cut_short, seen, spent

    lines = [
        f"Seen      {seen(answer.coverage)}",
        f"Spent     {spent(answer.usage)}",
        f"Model     {answer.model}, strategy {answer.strategy}",
    ]
    if answer.exhausted and not answer.text.startswith("No answer"):
        lines.append(f"Note      {cut_short(answer)}")
    return "\n".join(lines)


def place(at: "Evidence | Moment", name_file: bool) -> str:
    clock = f" ({at.clock.isoformat(' ', 'seconds')})" if at.clock else ""
    file = f" in {at.video.name}, {format_time(at.position, 2)} overall" if name_file else ""
    return f"{format_time(at.time, 2):>10}{file}{clock}"
