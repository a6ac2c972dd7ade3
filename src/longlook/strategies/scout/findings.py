"""Answers that code works out from checked sightings, since a small model would make up numbers and times."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from longlook.errors import InputError
from longlook.index.watch import kind_asked
from longlook.run import Question, Verdict
from longlook.run.answer import Citation
from longlook.strategies.scout.check import Checked
from longlook.times import format_time, parse_time

_TIME = re.compile(r"\d+(?::\d\d)+(?:\.\d+)?")


def concluded(
    question: Question, text: str, cited: Sequence[Citation], distance: Callable[[str], float | None]
) -> Verdict | None:
    """The finding, or the option nearest to it. None if the options are not of its kind, or tie."""
    if not question.options:
        return Verdict(text, cited=cited)
    distances = [(distance(option), letter) for letter, option in question.options.items()]
    ranked = sorted((away, letter) for away, letter in distances if away is not None)
    if len(ranked) < 2 or ranked[0][0] == ranked[1][0]:
        return None
    return Verdict(
        question.options[ranked[0][1]], ranked[0][1], cited, details={"finding": text} if text else {}
    )


def seconds_from(position: float, option: str) -> float | None:
    """How far the time, or range of times, in an option is from a position."""
    with suppress(InputError):
        times = [parse_time(time) for time in _TIME.findall(option) or [option]]
        return max(0, min(times) - position, position - max(times))
    return None


def timed(question: Question, sighting: Checked) -> Verdict | None:
    """When it is in view, as closely as the index knows."""
    start, end = sighting.moment.span
    text = f"It is in view from about {format_time(start, 0)} to {format_time(end, 0)}."
    return concluded(
        question,
        text,
        [sighting.cited],
        partial(seconds_from, end if kind_asked(question.text) == "vanished" else start),
    )
