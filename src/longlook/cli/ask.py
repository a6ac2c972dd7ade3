"""`longlook ask`, and how an answer reads in a terminal."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import longlook
from longlook import spans
from longlook.cli.display import printable
from longlook.cli.options import End, Json, Source, Start
from longlook.times import format_time

if TYPE_CHECKING:
    from longlook.index import Moment
    from longlook.run import Answer, Coverage, Evidence, Usage

_LISTED = 8
STRONGER = (
    "This is a small model, so check its frames. For better answers add --model ollama:qwen3.5:9b, "
    "--model local:Qwen/Qwen3.5-4B or a hosted one (openai:NAME, anthropic:NAME, google:NAME)."
)


def ask(
    source: Source,
    question: Annotated[str, typer.Argument(help="In quotes.")],
    option: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="One possible answer. Repeat it for each.")
    ] = None,
    strategy: Annotated[str, typer.Option(help="How to look: NAME or NAME:KEY=VALUE,...")] = "scout",
    model: Annotated[str | None, typer.Option(help="local:HUB_NAME_OR_FOLDER, or PROVIDER:NAME.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server.")] = None,
    subtitles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, those beside or in the video.")
    ] = None,
    start: Start = "0",
    end: End = None,
    max_frames: Annotated[int | None, typer.Option(help="Show the model at most this many.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="Input and output, over all calls.")] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="USD", help="Never spend more.")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="Counted once the model is loaded.")] = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with the frames that prove it."""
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
    )
    typer.echo(json.dumps(answer.to_dict()) if as_json else describe(answer, Path(source).is_dir()))
    if answer.small_model:
        typer.echo(f"\n{STRONGER}", err=True)


def describe(answer: "Answer", name_files: bool = False) -> str:
    lines = [f"{answer.choice}. {answer.text}" if answer.choice else answer.text]
    if answer.exhausted and answer.usage.model_calls:
        lines.append(f"(The search was cut short. Raise --max-{answer.exhausted} to let it finish.)")
    lines.append("")
    note = None
    for evidence in answer.evidence[:_LISTED]:
        if evidence.note != note:
            note = evidence.note
            lines.append(f"Evidence  {note}")
        lines.append(f"  {place(evidence, name_files)}  {evidence.path}")
    if len(answer.evidence) > _LISTED:
        lines.append(f"  and {len(answer.evidence) - _LISTED} more in the same folder")
    lines += [
        f"Seen      {_seen(answer.coverage)}",
        f"Spent     {_spent(answer.usage)}",
        f"Model     {answer.model}, strategy {answer.strategy}",
    ]
    return printable("\n".join(lines))


def place(at: "Evidence | Moment", name_file: bool) -> str:
    clock = f" ({at.clock.isoformat(' ', 'seconds')})" if at.clock else ""
    return f"{format_time(at.time, 2):>10}{f' in {at.video.name}' if name_file else ''}{clock}"


def _seen(coverage: "Coverage") -> str:
    whole = format_time(coverage.end - coverage.start, 0)
    searched = f"searched {format_time(spans.length(coverage.searched), 0)} and " if coverage.searched else ""
    start, end = (format_time(edge, 0) for edge in coverage.longest_gap)
    frames = _count(len(coverage.looked_at), "frame")
    return f"of {whole}, {searched}looked at {frames}, none from {start} to {end}"


def _spent(usage: "Usage") -> str:
    tokens = f"{'about ' * usage.estimated}{usage.input_tokens + usage.output_tokens:,} tokens"
    cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}" if usage.cost_usd else "$0"
    frames, calls = _count(usage.frames, "frame"), _count(usage.model_calls, "call")
    return f"{frames}, {calls}, {tokens}, {cost}, {usage.seconds:.1f} s"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
