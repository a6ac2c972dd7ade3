"""LensWalk (arXiv 2603.24558): a reasoner plans one look at a time, and an observer reports what it shows."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from longlook import events
from longlook.run import OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from_spread
from longlook.strategies.lenswalk.memory import Memory
from longlook.strategies.lenswalk.observer import Observer
from longlook.strategies.lenswalk.patterns import pattern
from longlook.strategies.lenswalk.reasoner import Reasoner
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import Finish
from longlook.video import DamageError


async def lenswalk(run: Run, settings: Settings) -> Verdict:
    model = await run.open_model(settings.reasoner) if settings.reasoner else run.model
    observer, memory = Observer(run, settings), Memory(run, model)
    reasoner = Reasoner(run, settings, model, observer, memory)
    await reasoner.begin()
    verdict = None
    with suppress(OutOfBudget):
        while not verdict and await reasoner.may_go_on():
            reply = await reasoner.plan()
            try:
                action = reasoner.read(reply)
                if isinstance(action, Finish):
                    verdict = reasoner.conclude(action)
                else:
                    await reasoner.hear(reply, await observer.observe(action))
                    await memory.update(observer.reports)
            except (ValueError, DamageError) as error:
                reasoner.correct(reply, error)
    verdict = verdict or await (reasoner.finish() if observer.reports else _without_looks(run, settings))
    return replace(verdict, details=verdict.details | _details(observer, memory, reasoner))


async def _without_looks(run: Run, settings: Settings) -> Verdict:
    events.notice("No planned look could be made, so the answer comes from evenly spread frames.")
    count = min(settings.focus_frames, run.frames_left)
    return await answer_from_spread(
        run, await run.sample(count, size=settings.scan_size, how=settings.frames)
    )


def _details(observer: Observer, memory: Memory, reasoner: Reasoner) -> dict[str, Any]:
    looks = [report.look for report in observer.reports]
    return {
        "pattern": pattern(looks),
        "looks": [
            {"tool": look.tool, "query": look.query, "spans": look.targets, "frames": look.frames}
            for look in looks
        ],
        "repeats": sum(report.repeats is not None for report in observer.reports),
        "errors": reasoner.errors,
        "subjects": memory.table,
    }
