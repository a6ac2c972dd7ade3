"""One ranking from the matches of pictures, speech and screen text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from longlook.index.moments import SOURCES, Moment

_CROWD = 8  # the picture of this rank shows what the rest of the video scores
_NOTHING = 0.05  # a picture that stands alone at this score is as likely right as wrong
_OF_WEAK = 0.05  # a weak picture says next to nothing, while weak words are often a paraphrase
_SAME_TIME = 1.0  # seconds


@dataclass(frozen=True)
class _Hit:
    moment: Moment
    strength: float
    """From 0 to 1. Unlike scores, strengths compare across sources."""


def fuse(pictures: Sequence[Moment], words: Sequence[Moment]) -> list[Moment]:
    """Best first, as `pictures` are. Matches at one place become one moment, and no two moments overlap."""
    if not words:
        return list(pictures)
    # A picture is worth as much as it stands out: where every slide fits, none of them is an answer.
    crowd = pictures[_CROWD - 1].score if len(pictures) >= _CROWD else 0.0
    hits = [_Hit(moment, moment.score / (moment.score + 2 * crowd + _NOTHING)) for moment in pictures]
    hits = [replace(hit, strength=hit.strength * _OF_WEAK) if hit.moment.weak else hit for hit in hits]
    hits += [_Hit(moment, moment.score) for moment in words]
    merged = [_merged(group) for group in _groups(sorted(hits, key=lambda hit: -hit.strength))]
    return _apart([hit.moment for hit in sorted(merged, key=lambda hit: -hit.strength)])


def _groups(hits: Sequence[_Hit]) -> list[list[_Hit]]:
    """Each hit, strongest first, takes the strongest sound hit of every other source at its place."""
    starts, ends = np.array([hit.moment.span for hit in hits]).T
    sources = np.array([SOURCES.index(hit.moment.matched[0]) for hit in hits])
    weak, free = np.array([hit.moment.weak for hit in hits]), np.ones(len(hits), bool)

    def sharing(one: int, others: NDArray[np.intp]) -> NDArray[np.intp]:
        """Those of other sources that have half of the shorter one's time in common with it."""
        shared = np.minimum(ends[others], ends[one]) - np.maximum(starts[others], starts[one])
        shorter = np.minimum(ends[others] - starts[others], ends[one] - starts[one])
        return np.compress((2 * shared >= shorter) & (sources[others] != sources[one]), others)

    groups = []
    for lead in range(len(hits)):
        if not free[lead]:
            continue
        group, near = (
            [lead],
            sharing(lead, np.flatnonzero(free & (starts <= ends[lead]) & (ends >= starts[lead]))),
        )
        if not weak[lead]:
            free[near[weak[near]]] = False  # they add nothing, and would only cut it short
        near = near[~weak[near]]
        while len(near):
            group.append(near[0])
            near = sharing(near[0], near)
        free[group] = False
        groups.append([hits[member] for member in group])
    return groups


def _merged(group: Sequence[_Hit]) -> _Hit:
    """Sources err independently, so a moment is wrong only if all of them are."""
    if len(group) == 1:
        return group[0]
    lead, moments = group[0].moment, [hit.moment for hit in group]
    # Words pin a match down better than a picture does, unless they began before it, as a logo's do.
    pinned = (m for m in moments if m.quote is not None and lead.start - _SAME_TIME <= m.time < lead.end)
    moment = replace(
        next(pinned, lead),
        score=1 - math.prod(1 - moment.score for moment in moments),
        weak=all(moment.weak for moment in moments),
        matched=tuple(moment.matched[0] for moment in moments),
        quote=next(moment.quote for moment in moments if moment.quote is not None),
    )
    return _Hit(moment, 1 - math.prod(1 - hit.strength for hit in group))


def _apart(ranked: list[Moment]) -> list[Moment]:
    """Cut each moment short where the next one starts. Of two at one time, the better one stays."""
    first = {moment.position: rank for rank, moment in reversed(list(enumerate(ranked)))}
    for one, other in pairwise(first[position] for position in sorted(first)):
        earlier, later = ranked[one], ranked[other]
        if earlier.video == later.video and earlier.end > later.start:
            cut = later.start if later.start > earlier.time else min(earlier.end, later.time)
            ranked[one], ranked[other] = replace(earlier, end=cut), replace(later, start=cut)
    return [ranked[rank] for rank in sorted(first.values())]
