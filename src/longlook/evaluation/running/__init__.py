"""Many questions and several strategies, side by side, picking up where an earlier run stopped."""

import asyncio
from collections.abc import Sequence
from functools import partial

from longlook import events
from longlook.background import together
from longlook.errors import InputError
from longlook.evaluation.cluster import Worker, spread, workers
from longlook.evaluation.questions.item import Item
from longlook.evaluation.running.examiner import Examiner, Ready, Setup
from longlook.evaluation.running.facts import facts_of
from longlook.evaluation.running.store import Store
from longlook.evaluation.scoring.result import Result
from longlook.models import ModelError

Job = tuple[Item, str]
"""A question, and the strategy to put it to."""

_GIVE_UP_AFTER = 10
_NOTICES = 20


async def run_all(
    items: Sequence[Item],
    strategies: Sequence[str],
    setup: Setup,
    store: Store,
    concurrency: int | None,
    ray: str | None,
) -> Ready:
    with workers(partial(Examiner, setup), ray, gpus=not setup.hosted) as team:
        ready, *others = await together(*(worker.run(Examiner.ready) for worker in team))
        if any(other.model != ready.model for other in others):
            raise InputError("The nodes have different default models. Name one with --model.")
        if not ready.judge and any(item.answer and not item.options for item in items):
            events.notice(
                "An open answer counts as right if it holds the reference's words. --judge does better."
            )
        store.begin(await asyncio.to_thread(facts_of, items, strategies, setup, ready))
        untried, failed = _left_to_do(items, strategies, store)
        progress = _Progress(len(items) * len(strategies), left=len(untried) + len(failed))

        async def do(worker: Worker[Examiner], job: Job) -> None:
            result = await worker.run(Examiner.attempt, store.id, *job)
            store.add(result)
            progress.add(result)
            if not result.failed:
                await worker.run(Examiner.forget, store.id, *job)

        lanes = concurrency or ready.concurrency
        await spread(untried, team, lanes, do)
        # Questions that a model always refuses must keep neither the others nor the report from being made.
        try:
            await spread(failed, team, lanes, do)
        except ModelError as error:
            events.notice(str(error))
    return ready


def _left_to_do(
    items: Sequence[Item], strategies: Sequence[str], store: Store
) -> tuple[list[Job], list[Job]]:
    """Those never tried, video by video, and those that failed, the longest ago first."""
    by_video = sorted(items, key=lambda item: item.video)
    jobs = {(item.id, strategy): (item, strategy) for item in by_video for strategy in strategies}
    untried = [job for key, job in jobs.items() if key not in store.latest]
    failed = [jobs[key] for key, result in store.latest.items() if result.failed and key in jobs]
    return untried, failed


class _Progress:
    """Shows progress, says each thing once, and stops a run whose model has gone."""

    def __init__(self, total: int, left: int) -> None:
        self._done, self._total, self._failing = total - left, total, 0
        self._said: set[str] = set()
        if self._done:
            events.notice(f"{self._done} of {total} results are there from an earlier run.")
        events.progress("Evaluating", self._done, total)

    def add(self, result: Result) -> None:
        for text in result.notices:
            self._say(result, text)
        if result.failed:
            self._say(result, result.text)
        self._done += 1
        events.progress("Evaluating", self._done, self._total)
        if result.status == "model_failed":
            self._failing += 1
        elif not result.failed:
            self._failing = 0
        if self._failing >= _GIVE_UP_AFTER:
            raise ModelError(f"{self._failing} questions failed in a row. {result.text} Run again to go on.")

    def _say(self, result: Result, text: str) -> None:
        if text in self._said or len(self._said) == _NOTICES:
            return
        self._said.add(text)
        events.notice(f"{result.id}, {result.strategy}: {text}")
        if len(self._said) == _NOTICES:
            events.notice("Further notices go to results.jsonl only.")
