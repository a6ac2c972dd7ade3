"""Long videos with a question each, drawn from a seed, to evaluate and train on with no download."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from string import ascii_uppercase

from longlook import drawing, events
from longlook.errors import InputError
from longlook.evaluation.generator.cases import KINDS, SLOTS, Case, Stage
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.own_format import write_questions
from longlook.times import format_time, parse_time


def make_case(kind: str, seed: int | str, seconds: int, event_seconds: int = 6) -> Case:
    """A question and its scene, not yet drawn. The same arguments always give the same one."""
    if kind not in KINDS:
        raise InputError(f"There is no kind {kind!r}. Use one of {', '.join(KINDS)}.")
    if event_seconds < 1:
        raise InputError("An event lasts at least 1 s. Raise --event-seconds.")
    if seconds < (least := SLOTS * (event_seconds + 1)):
        raise InputError(
            f"Events of {event_seconds} s need {format_time(least, 0)} of video. Raise --length."
        )
    random = Random(f"{kind} {seed}")
    case = KINDS[kind](Stage(random, seconds, event_seconds))
    return replace(case, options=random.sample(list(case.options), len(case.options)))


def generate(
    out: str | Path,
    kinds: Sequence[str] = (),
    *,
    count: int = 1,
    length: float | str = "30m",
    event_seconds: int = 6,
    seed: int = 0,
) -> Path:
    """Draws `count` videos of each kind, except any that are there. Returns their questions file."""
    if count < 1:
        raise InputError(f"--count cannot be {count}. Give a number from 1 up.")
    folder, seconds = Path(out).absolute(), round(parse_time(length))
    cases = {
        (kind, f"{kind}-{seed}-{number}"): make_case(kind, f"{seed} {number}", seconds, event_seconds)
        for number in range(1, count + 1)
        for kind in kinds or KINDS
    }
    items = [
        Item(
            id=id,
            video=str(folder / f"{id}-{seconds}s-{event_seconds}s.mp4"),
            question=case.question,
            options=case.options,
            answer=ascii_uppercase[case.options.index(case.answer)],
            spans=case.spans,
            groups={"category": [kind]},
        )
        for (kind, id), case in cases.items()
    ]
    path = write_questions(items, folder / "questions.jsonl")
    for done, (item, case) in enumerate(zip(items, cases.values(), strict=True), 1):
        if not Path(item.video).exists():
            drawing.write_video(Path(item.video), drawing.lakeside(case.visits), seconds)
        events.progress("Drawing all videos", done, len(items))
    return path
