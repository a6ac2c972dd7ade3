"""A run's coverage and spending in words, the same wherever they are shown."""

from longlook import spans
from longlook.run.answer import Answer, Coverage, Usage
from longlook.times import format_time


def seen(coverage: Coverage) -> str:
    step = coverage.search_step or 1
    pictures = f"a picture every {step:g} s" if step > 1 else "pictures"
    sampled = [(coverage.start, coverage.end)] if step > 1 else coverage.searched
    kinds = {pictures: sampled, "speech": coverage.heard, "screen text": coverage.read}
    by_length: dict[str, list[str]] = {}
    for kind, covered in kinds.items():
        if covered:
            by_length.setdefault(format_time(spans.length(covered), 0), []).append(kind)
    searched = "".join(f"searched {length} ({', '.join(kinds)}), " for length, kinds in by_length.items())
    start, end = (format_time(edge, 0) for edge in coverage.longest_gap)
    whole, frames = format_time(coverage.end - coverage.start, 0), _count(len(coverage.looked_at), "frame")
    gap = f", with the longest gap from {start} to {end}" if coverage.looked_at else ""
    return f"of {whole}, {searched}looked at {frames}{gap}"


def spent(usage: Usage) -> str:
    tokens = f"{'about ' * usage.estimated}{usage.input_tokens + usage.output_tokens:,} tokens"
    cost = "price unknown" if usage.cost_usd is None else "$0"
    if usage.cost_usd:  # a call with no token counts is charged its worst case
        cost = f"{'at most ' * usage.estimated}${usage.cost_usd:.4f}"
    frames, calls = _count(usage.frames, "frame"), _count(usage.model_calls, "call")
    return f"{frames}, {calls}, {tokens}, {cost}, {usage.seconds:.1f} s"


def cut_short(answer: Answer) -> str | None:
    if answer.exhausted == "interrupt":
        return "Stopped early. What was indexed is kept, so asking again goes on from there."
    return answer.exhausted and f"The search was cut short. Raise --max-{answer.exhausted} to let it finish."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
