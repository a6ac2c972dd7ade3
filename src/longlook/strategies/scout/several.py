"""Counts, orders and absences. A small model checks each sighting, and code does the reasoning."""

import re
from collections.abc import Awaitable, Callable, Sequence
from itertools import combinations

from longlook.index import Source
from longlook.run import Verdict
from longlook.strategies.scout.check import Checked, Checker
from longlook.strategies.scout.findings import concluded
from longlook.strategies.scout.kinds import Kind, counted
from longlook.strategies.scout.occurrences import listed, occurrences
from longlook.times import format_time

_NUMBERS = [
    "never|zero|none",
    "once|one",
    "twice|two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
]
_THEN = re.compile(r"\s*(?:[,;]?\s*\b(?:and )?then\b|-+>|→|[,;])\s*")
_LISTED = re.compile(r"\s*(?:,\s*(?:or\b|and\b)?|\bor\b|\band\b)\s*")
_NUMBERED = re.compile(r"\((\d)\)\s*([^(]+)")


async def count(checker: Checker, sources: Sequence[Source]) -> Verdict | None:
    found = await occurrences(checker, counted(checker.run.question.text), sources)
    verdict = listed(found)
    if not checker.run.question.options:
        return verdict

    def distance(option: str) -> float | None:
        digits = re.findall(r"\d+", option)
        spelled = [n for n, words in enumerate(_NUMBERS) if re.search(rf"\b(?:{words})\b", option.lower())]
        numbers = [*map(int, digits), *spelled]
        return abs(numbers[0] - len(found)) if numbers else None

    return concluded(checker.run.question, verdict.text, verdict.cited, distance)


async def order(checker: Checker, sources: Sequence[Source]) -> Verdict | None:
    question = checker.run.question
    numbered: dict[str, str] = {
        number: event.strip(" ,;.?") for number, event in _NUMBERED.findall(question.text)
    }

    def events_in(option: str) -> list[str]:
        events: list[str] = _THEN.split(option.strip(". "))
        return [numbered.get(event.strip("()"), event) for event in events if event]

    mentioned = _LISTED.split("".join(re.split(r"[:,?]", question.text, maxsplit=1)[1:]).strip(" ?."))
    named = [event for option in question.options.values() for event in events_in(option)]
    found = await _sightings(checker, named or list(numbered.values()) or mentioned, sources)
    if len(found) < 2:
        return None
    events = sorted(found, key=lambda event: found[event].moment.position)
    end = -1 if re.search(r"\blast\b", question.text) else 0

    def distance(option: str) -> float:
        """How many pairs it has the wrong way round, or for a single event how far it is from the end."""
        ranks = [events.index(event) for event in events_in(option)]
        if len(ranks) == 1:
            return abs(ranks[0] - range(len(events))[end])
        return sum(first > second for first, second in combinations(ranks, 2))

    text = ", then ".join(f"{event} ({_where(found[event])})" for event in events)
    return concluded(question, text, [found[event].cited for event in events], distance)


async def absent(checker: Checker, sources: Sequence[Source]) -> Verdict | None:
    question = checker.run.question
    found = await _sightings(checker, list(question.options.values()), sources)
    if not found:
        return None
    seen = sorted(found.values(), key=lambda each: -each.odds)[:-1]
    return concluded(question, "", [each.cited for each in seen], lambda option: found[option].odds)


SEVERAL: dict[Kind, Callable[[Checker, Sequence[Source]], Awaitable[Verdict | None]]] = {
    "count": count,
    "order": order,
    "absent": absent,
}


async def _sightings(
    checker: Checker, events: Sequence[str], sources: Sequence[Source]
) -> dict[str, Checked]:
    """The likeliest place of each, or nothing if one of them could not be looked for."""
    found = {}
    for event in filter(None, dict.fromkeys(events)):
        moments = await checker.run.known.search(event, checker.settings.moments, sources)
        if not (checked := await checker.best_first(moments, event)):
            return {}
        found[event] = checked[0]
    return found


def _where(sighting: Checked) -> str:
    return f"{'' if sighting.holds else 'perhaps '}{format_time(sighting.moment.position, 0)}"
