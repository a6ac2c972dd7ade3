"""A planned look: stretches of time, and a hard cap on frames shared out among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from longlook.spans import Span

ToolName = Literal["scan", "focus", "stitch"]


class Piece(NamedTuple):
    start: float
    end: float
    frames: int


@dataclass(frozen=True)
class Look:
    tool: ToolName
    query: str
    pieces: tuple[Piece, ...]
    """Disjoint and in order. A scan's are observed one by one, and the others' together."""
    targets: list[Span]
    """What was asked for, leaving out the gaps that a stitch fills."""
    bin_seconds: float
    """The width of the paper's timestamp anchors."""

    @property
    def span(self) -> Span:
        return self.pieces[0].start, self.pieces[-1].end

    @property
    def seconds(self) -> float:
        return sum(piece.end - piece.start for piece in self.pieces)

    @property
    def frames(self) -> int:
        return sum(piece.frames for piece in self.pieces)

    def samples_as(self, other: "Look") -> bool:
        return (self.tool, self.pieces) == (other.tool, other.pieces)


def written(span: Span) -> str:
    return f"[{span[0]:.2f}, {span[1]:.2f}]"


def share_out(rates: Sequence[tuple[Span, float]], cap: int) -> tuple[Piece, ...]:
    """Each stretch gets its length times its rate, and at least one. Above the cap, all thin alike."""
    if len(rates) > cap:
        raise ValueError(f"That makes {len(rates)} stretches, with {cap} frames to spend. Ask for fewer.")
    extra = [max(0, round((end - start) * fps) - 1) for (start, end), fps in rates]
    wanted = sum(extra)
    spare = min(wanted, cap - len(rates))
    edges = [total * spare // max(1, wanted) for total in accumulate(extra, initial=0)]
    shares = (1 + after - before for before, after in pairwise(edges))
    return tuple(Piece(*span, frames) for (span, _), frames in zip(rates, shares, strict=True))


def flatten(rates: Sequence[tuple[Span, float]]) -> list[tuple[Span, float]]:
    """Disjoint stretches in order. Where several overlap, the highest rate wins."""
    flat: list[tuple[Span, float]] = []
    for start, end in pairwise(sorted({edge for span, _ in rates for edge in span})):
        if fps := max((fps for (first, last), fps in rates if first <= start and end <= last), default=0):
            if flat and flat[-1][0][1] == start and flat[-1][1] == fps:
                start = flat.pop()[0][0]
            flat.append(((start, end), fps))
    return flat
