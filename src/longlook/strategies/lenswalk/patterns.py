"""The paper's six behaviour patterns. It gives their names and meanings, and the rules are ours."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

from longlook import spans
from longlook.strategies.lenswalk.looks import Look


def pattern(looks: Sequence[Look]) -> str:
    """The first that matches."""
    matches = (name for name, rule in _RULES.items() if rule(looks))
    return next(matches, "direct inquiry" if len(looks) <= 2 else "unclassified")


def _repeats(looks: Sequence[Look]) -> bool:
    def stalls(first: Look, then: Look) -> bool:
        union = spans.length(spans.merge([*first.targets, *then.targets]))
        denser = then.frames / _length(then) >= 1.5 * first.frames / _length(first)
        return first.tool == then.tool and _overlap(first, then) >= 0.8 * union and not denser

    return any(all(pair) for pair in pairwise(stalls(*pair) for pair in pairwise(looks)))


def _reflects(looks: Sequence[Look]) -> bool:
    return any(
        _narrows(wide, narrow)
        and later.tool != "stitch"
        and (_length(later) >= 2 * _length(narrow) or not _overlap(wide, later))
        for wide, narrow, later in combinations(looks, 3)
    )


def _verifies(looks: Sequence[Look]) -> bool:
    return any(
        then.tool == "stitch" and len(then.targets) > 1 and _overlap(first, then)
        for first, then in combinations(looks, 2)
    )


def _partitions(looks: Sequence[Look]) -> bool:
    def adjoin(first: Look, then: Look) -> bool:
        short, long = sorted([_length(first), _length(then)])
        gap = max(first.span[0], then.span[0]) - min(first.span[1], then.span[1])  # negative in an overlap
        return first.tool == then.tool and abs(gap) < 0.1 * short and long <= 2 * short

    return any(adjoin(*pair) for pair in pairwise(looks))


def _zooms_in(looks: Sequence[Look]) -> bool:
    return any(_narrows(*pair) for pair in combinations(looks, 2))


def _narrows(first: Look, then: Look) -> bool:
    return _overlap(first, then) >= 0.8 * _length(then) and _length(then) <= _length(first) / 2


def _length(look: Look) -> float:
    return spans.length(look.targets)


def _overlap(first: Look, then: Look) -> float:
    return sum(spans.length(spans.clip(first.targets, *target)) for target in then.targets)


_RULES: dict[str, Callable[[Sequence[Look]], bool]] = {
    "static repetition": _repeats,
    "strategic reflection": _reflects,
    "integrative verify": _verifies,
    "scope partitioning": _partitions,
    "progressive zoom-in": _zooms_in,
}
