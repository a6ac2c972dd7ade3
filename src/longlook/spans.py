"""Stretches of time, as (start, end) in seconds."""

from collections.abc import Iterable

Span = tuple[float, float]


def merge(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap joined."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1e-6:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def clip(spans: Iterable[Span], start: float, end: float) -> list[Span]:
    """The parts that lie between `start` and `end`."""
    return [(max(a, start), min(b, end)) for a, b in spans if min(b, end) > max(a, start)]


def length(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)


def gaps(spans: Iterable[Span], start: float, end: float) -> list[Span]:
    """What `spans` leave out between `start` and `end`."""
    edges = [start, *(edge for span in merge(clip(spans, start, end)) for edge in span), end]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a > 1e-6]
