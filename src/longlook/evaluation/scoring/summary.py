"""From one strategy's results to its figures. Shares run from 0 to 1, and None means unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from longlook.evaluation.questions.item import Item
from longlook.evaluation.scoring.intervals import mcnemar, paired_interval, wilson
from longlook.evaluation.scoring.result import FIND, Cost, Marked, Result

Summary = dict[str, dict[str, Any]]
"""By strategy, as it was typed."""


def summarise(marked: Marked, rivals: Mapping[str, Marked]) -> dict[str, Any]:
    results = [result for _, result in marked]
    tried = [result for result in results if not result.failed]
    return {
        **_score(marked),
        "failed": len(results) - len(tried),
        "failures": _counts(result.text for result in results if result.failed),
        "accuracy_without_failed": accuracy([pair for pair in marked if not pair[1].failed]),
        "statuses": _counts(result.status for result in results),
        "graded_by": _counts(result.graded_by for result in results),
        "judge_score": _mean(result.score for result in tried),
        **_evidence(marked),
        **_overlaps(marked),
        **_costs(tried),
        "patterns": _counts(result.pattern for result in tried),
        "against": {name: paired for name, rival in rivals.items() if (paired := _paired(marked, rival))},
        "categories": {
            by: {name: _score(part) for name, part in sorted(parts.items())}
            for by, parts in grouped(marked).items()
        },
    }


def accuracy(marked: Marked) -> float | None:
    return _mean(_marks(marked).values())


def grouped(marked: Marked) -> dict[str, dict[str, list[tuple[Item, Result]]]]:
    groups: dict[str, dict[str, list[tuple[Item, Result]]]] = defaultdict(lambda: defaultdict(list))
    for item, result in marked:
        for by, names in item.groups.items():
            for name in dict.fromkeys(names):
                groups[by][name].append((item, result))
    return groups


def _marks(marked: Marked) -> dict[str, bool]:
    """Whatever is not right is wrong: an invalid reply, and a question whose video would not open."""
    return {
        item.id: bool(result.correct)
        for item, result in marked
        if item.answer is not None or (item.spans and result.strategy == FIND)
    }


def _score(marked: Marked) -> dict[str, Any]:
    marks = _marks(marked)
    right = sum(marks.values())
    return {
        "accuracy": accuracy(marked),
        "interval": wilson(right, len(marks)) if marks else None,
        "questions": len(marked),
        "scored": len(marks),
        "correct": right,
    }


def _paired(marked: Marked, rival: Marked) -> dict[str, Any]:
    theirs = _marks(rival)
    gains = [mark - theirs[id] for id, mark in _marks(marked).items() if id in theirs]
    if not gains:
        return {}
    wins, losses = gains.count(1), gains.count(-1)
    return {
        "difference": fmean(gains),
        "interval": paired_interval(wins, losses, len(gains)),
        "p": mcnemar(wins, losses),
        "wins": wins,
        "losses": losses,
    }


def _evidence(marked: Marked) -> dict[str, float | None]:
    hits = [
        [any(start <= time <= end for start, end in item.spans) for time in result.evidence]
        for item, result in marked
        if item.spans
    ]
    return {
        "evidence_in_span": _mean(any(cited) for cited in hits),
        "first_evidence_in_span": _mean(any(cited[:1]) for cited in hits),
    }


def _overlaps(marked: Marked) -> dict[str, float]:
    if all(result.iou is None for _, result in marked):
        return {}
    ious = [result.iou or 0 for item, result in marked if item.spans]
    recalls = {f"recall_at_{least}": fmean(iou >= least for iou in ious) for least in (0.3, 0.5, 0.7)}
    return recalls | {"mean_iou": fmean(ious)}


def _costs(tried: Sequence[Result]) -> dict[str, Any]:
    """Means for a question asked alone, so that they do not depend on which one paid for shared work."""
    alone = _total([cost for result in tried for cost in (result.paid, result.reused)])
    return {
        **{name: None if value is None or not tried else value / len(tried) for name, value in alone.items()},
        "peak_tokens": max((result.peak_tokens for result in tried), default=None),
        "seconds": _mean(result.seconds for result in tried),
        "paid": _total([result.paid for result in tried]),
        "judging": _total([result.judging for result in tried]),
    }


def _total(costs: Sequence[Cost]) -> dict[str, float | None]:
    columns = {name: [getattr(cost, name) for cost in costs] for name in (*Cost.model_fields, "tokens")}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _counts(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, names)).items()))
