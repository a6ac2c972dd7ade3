"""Many questions and several strategies, side by side, picking up where an earlier run stopped."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from longlook import cache, events
from longlook.background import together
from longlook.errors import InputError
from longlook.evaluation.cluster import Worker, spread, workers
from longlook.evaluation.questions.item import Item
from longlook.evaluation.running.examiner import FIND, Examiner, Ready, Setup
from longlook.evaluation.running.store import Facts, Store
from longlook.evaluation.scoring.result import Result
from longlook.models import ModelError
from longlook.settings import Settings
from longlook.strategies import load_strategy

_GIVE_UP_AFTER = 10
_NOTICES = 20
_HARMLESS = {"model", "api_key", "concurrency", "timeout_seconds", "cache_gb", "check_server"}
"""Settings that cannot change a result. The model is recorded under the name that it has once opened."""


async def run_all(
    items: Sequence[Item],
    strategies: Sequence[str],
    setup: Setup,
    store: Store,
    concurrency: int | None,
    ray: str | None,
) -> Ready:
    hosted = isinstance(setup.model, Settings) and not (setup.model.model or "local:").startswith("local:")
    with workers(partial(Examiner, setup), ray, gpus=not hosted) as team:
        ready, *others = await together(*(worker.run(Examiner.ready) for worker in team))
        if any(other.model != ready.model for other in others):
            raise InputError("The nodes have different default models. Name one with --model.")
        if not ready.judge and any(item.answer and not item.options for item in items):
            events.notice(
                "An open answer counts as right if it holds the reference's words. --judge does better."
            )
        done = store.resume(await asyncio.to_thread(_facts, items, strategies, setup, ready))
        jobs = [
            (item, strategy)
            for item in sorted(items, key=lambda item: item.video)
            for strategy in strategies
            if (item.id, strategy) not in done
        ]
        total = len(items) * len(strategies)
        if len(jobs) < total:
            events.notice(f"{total - len(jobs)} of {total} results are there from an earlier run.")
        tally = _Tally(total - len(jobs), total)

        async def do(worker: Worker[Examiner], job: tuple[Item, str]) -> None:
            result = await worker.run(Examiner.attempt, store.id, *job)
            store.add(result)
            tally.add(result)
            if not result.failed:
                await worker.run(Examiner.forget, store.id, *job)

        await spread(jobs, team, concurrency or ready.concurrency, do)
    return ready


class _Tally:
    """Shows progress, says each thing once, and stops a run whose model has gone."""

    def __init__(self, done: int, total: int) -> None:
        self._done, self._total, self._failing = done, total, 0
        self._said: set[str] = set()
        events.progress("Evaluating", done, total)

    def add(self, result: Result) -> None:
        for text in [*result.notices, *[result.text] * result.failed]:
            if text not in self._said and len(self._said) < _NOTICES:
                self._said.add(text)
                events.notice(f"{result.id}, {result.strategy}: {text}")
                if len(self._said) == _NOTICES:
                    events.notice("Further notices go to results.jsonl only.")
        self._done += 1
        events.progress("Evaluating", self._done, self._total)
        if result.status != "input_failed":
            self._failing = self._failing + 1 if result.failed else 0
        if self._failing >= _GIVE_UP_AFTER:
            raise ModelError(f"{self._failing} questions failed in a row. {result.text} Run again to go on.")


def _facts(items: Sequence[Item], strategies: Sequence[str], setup: Setup, ready: Ready) -> Facts:
    settings: dict[str, Any] = {"model": ready.model, "judge": ready.judge}
    if isinstance(setup.model, Settings):
        settings |= setup.model.model_dump(mode="json", exclude=_HARMLESS)
        settings["base_url"] = setup.model.base_url and _digest(setup.model.base_url)  # it may hold a secret
    fingerprint = lru_cache(maxsize=None)(_fingerprint)
    return {
        "settings": settings | setup.limits | {"subtitles": setup.subtitles},
        "strategies": {
            name: load_strategy(name).settings.model_dump(mode="json") for name in strategies if name != FIND
        },
        "questions": {  # by content and not by path, so that the files may move
            item.id: _digest(
                [item.question, item.options, item.answer, item.spans, item.end, Path(item.video).name],
                [item.subtitles and fingerprint(item.subtitles), item.subtitles_offset],
            )
            for item in items
        },
        "videos": {item.id: mark for item in items if (mark := fingerprint(Path(item.video)))},
    }


def _fingerprint(path: Path) -> str | None:
    with suppress(OSError, ValueError):  # a folder, a URL, or a missing file, which its question will report
        return cache.fingerprint(path)
    return None


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
