"""Every occurrence of something: go down the search's ranking, and have the model check each match."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from longlook import events, extras
from longlook.background import together
from longlook.index import Source
from longlook.run import Budget, OutOfBudget, Run, Verdict
from longlook.run.answer import plain
from longlook.strategies.scout.check import Checked, Checker
from longlook.strategies.scout.kinds import counted, visible
from longlook.strategies.scout.settings import Settings
from longlook.times import format_time

_MISSES = 4  # rejections in a row, among weak matches, that end the list
_LOWER = 0.25  # of a hit's score. Above that, the ranking cannot tell a match from that hit
_TRIAL = 15.0  # seconds of indexing before the model is first called
_NEIGHBOUR = 5.0  # seconds between two matches of one occurrence


class ListSettings(Settings):
    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=500 if small_model else 1500, tokens=2_000_000)

    def searches(self, seconds: float) -> bool:
        return True


@dataclass
class Lister:
    """`find --all` as a strategy, so that it has a budget, a trace and a report like any question."""

    sources: Sequence[Source]
    found: list[Checked] = field(default_factory=list)

    async def __call__(self, run: Run, settings: Settings) -> Verdict:
        if not extras.is_installed("local"):
            events.notice("Without the `local` extra only the subtitles are searched, by keyword.")
        checker, wanted = Checker(run, settings), counted(run.question.text)
        if not await run.known.build(self.sources, _TRIAL):
            with suppress(OutOfBudget):  # if the model cannot be reached, say so before hours of indexing
                await checker.best_first(await run.known.search(visible(wanted), 1, self.sources), wanted)
            await run.known.build(self.sources)
        self.found = await occurrences(checker, wanted, self.sources)
        return listed(self.found)


def listed(found: Sequence[Checked]) -> Verdict:
    if not found:
        return Verdict("Not found.", status="not_found")
    times = ", ".join(format_time(each.moment.position, 0) for each in found)
    details = {"occurrences": [plain(each.moment) for each in found]}
    return Verdict(f"{len(found)}, at {times}.", cited=[each.cited for each in found], details=details)


async def occurrences(checker: Checker, wanted: str, sources: Sequence[Source]) -> list[Checked]:
    """In time order. If the budget ends first, the run's status says so."""
    run, lacking = checker.run, visible(wanted) != wanted
    moments = await run.known.search(visible(wanted), min(10_000, run.frames_left + _MISSES + 1), sources)
    checked: list[Checked] = []
    with suppress(OutOfBudget):
        while len(checked) < len(moments) and not _exhausted(checked, lacking):
            events.progress("Checking matches", len(checked), len(moments))
            at_once = max(1, min(run.model.limits.concurrency, _MISSES, run.frames_left // 3))
            checked += await together(*(checker.check(m, wanted) for m in moments[len(checked) :][:at_once]))
    events.progress("Checking matches", len(moments), len(moments))
    found = [each for each in checked if each.holds]
    if _exhausted(checked, lacking) and len(checked) < len(moments):
        events.notice(
            f"The model confirmed {len(found)} of the {len(checked)} best matches. "
            "The last ones were all wrong, so weaker ones were not checked."
        )

    async def are_one(first: Checked, second: Checked) -> bool:
        with suppress(OutOfBudget):
            return await checker.are_one(first, second, wanted)
        return True

    return await merged(found, are_one)


async def merged(
    found: Sequence[Checked], are_one: Callable[[Checked, Checked], Awaitable[bool]]
) -> list[Checked]:
    """Neighbours in one file become one occurrence, which the likelier of them stands for."""
    joined: list[Checked] = []
    for each in sorted(found, key=lambda each: each.moment.span[0]):
        last, new = joined[-1].moment if joined else None, each.moment
        near = last and last.video == new.video and new.start - last.end <= _NEIGHBOUR
        if last and near and await are_one(joined[-1], each):
            best = max(joined.pop(), each, key=lambda each: each.odds)
            each = replace(best, moment=replace(best.moment, start=last.start, end=max(last.end, new.end)))
        joined.append(each)
    return joined


def _exhausted(checked: Sequence[Checked], lacking: bool) -> bool:
    """Whether the rest are not worth checking: the last few were clearly wrong, and score clearly lower.

    The search cannot see that something is `lacking`, so then its best matches count as hits for this.
    """
    needed = _MISSES * (1 if checked and checked[-1].moment.weak else 3)
    if len(checked) < needed or any(each.holds or each.near for each in checked[-needed:]):
        return False
    hits = [each for each in checked if each.holds] or (checked[:_MISSES] if lacking else [])
    return all(checked[-1].moment.score < _LOWER * hit.moment.score for hit in hits)
