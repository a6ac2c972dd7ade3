"""`evaluate`. It checks all that it can before any model loads."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longlook import events
from longlook.background import wait_for
from longlook.errors import InputError, LonglookError
from longlook.evaluation.benchmarks import benchmark_named
from longlook.evaluation.questions.item import Item
from longlook.evaluation.report import write_report
from longlook.evaluation.running import run_all
from longlook.evaluation.running.examiner import Setup
from longlook.evaluation.running.store import open_store
from longlook.evaluation.scoring.result import FIND
from longlook.evaluation.scoring.summary import Summary
from longlook.models import Model, settings_for
from longlook.settings import Settings, load_settings
from longlook.strategies import load_strategy

BASELINES = ("uniform", "blind", "captions")


def evaluate(
    questions: Sequence[Item],
    out: str | Path,
    strategies: Sequence[str] = (),
    model: str | Model | None = None,
    *,
    base_url: str | None = None,
    judge: str | Model | None = None,
    benchmark: str | None = None,
    baselines: bool = False,
    subtitles: bool = True,
    concurrency: int | None = None,
    ray: str | None = None,
    max_frames: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    max_seconds: float | None = None,
) -> Summary:
    """Put every question to every strategy, going on from what `out` holds. Limits are for each question."""
    if not questions or len({item.id for item in questions}) < len(questions):
        raise InputError("Give at least one question, and each its own id.")
    if concurrency is not None and not 1 <= concurrency <= 1024:
        raise InputError(f"--concurrency cannot be {concurrency}. Give a number from 1 to 1024.")
    names = _strategies(questions, strategies, baselines)
    asking = [load_strategy(name) for name in names if name != FIND]
    limits: dict[str, Any] = {
        "frames": max_frames,
        "tokens": max_tokens,
        "cost": max_cost,
        "seconds": max_seconds,
    }
    for strategy in asking:
        strategy.budget(False, **limits)  # refuses a bad limit
    answering = load_settings(model=model, base_url=base_url) if isinstance(model, str | None) else model
    beside = answering if isinstance(answering, Settings) else None
    setup = Setup(
        answering if asking else None,
        settings_for(judge, beside) if isinstance(judge, str) else judge,
        {f"max_{name}": limit for name, limit in limits.items()},
        subtitles,
    )
    rules = benchmark_named(benchmark) if benchmark else None

    async def work() -> Summary:
        with open_store(Path(out)) as store:
            if ray is None:  # a cluster's nodes may have files that this machine lacks
                _check_videos(questions, begun=bool(store.latest))
            ready = await run_all(questions, names, setup, store, concurrency, ray)
            summary = await asyncio.to_thread(write_report, store, questions, names, rules, ready.model)
        if all(figures["failed"] == figures["questions"] for figures in summary.values()):
            reason = next(iter(summary[names[0]]["failures"]))
            raise LonglookError(f"No question could be asked. {reason}")
        return summary

    return wait_for(work())


def _strategies(questions: Sequence[Item], named: Sequence[str], baselines: bool) -> list[str]:
    only_queries = all(item.answer is None and item.spans for item in questions)
    chosen = [named] if isinstance(named, str) else list(named)
    chosen = chosen or ([FIND] if only_queries else ["scout", "uniform"])
    return list(dict.fromkeys([*chosen, *BASELINES] if baselines else chosen))


def _check_videos(questions: Sequence[Item], begun: bool) -> None:
    """Says at once what would otherwise come out hours later."""
    lacking = [item.video for item in questions if item.lacks_video]
    if len(lacking) == len(questions) and not begun:
        raise InputError(f"None of the videos is there, such as {lacking[0]}. Give their folder as --videos.")
    if lacking:
        events.notice(
            f"The video is missing for {len(lacking)} of {len(questions)} questions, such as {lacking[0]}. "
            "The others go on."
        )
