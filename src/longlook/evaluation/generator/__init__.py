"""Long videos with a question each, drawn from a seed, to evaluate and train on with no download."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_uppercase

from longlook import drawing, events
from longlook.errors import InputError
from longlook.evaluation.generator.cases import KINDS, SLOTS, Case, Stage
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.own_format import write_questions
from longlook.times import format_time, parse_time
from longlook.video.limits import MAX_HOURS

_MOST_OF_A_KIND = 10_000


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
    if not 1 <= count <= _MOST_OF_A_KIND:
        raise InputError(f"--count cannot be {count}. Give a number from 1 to {_MOST_OF_A_KIND:,}.")
    folder, seconds = Path(out).absolute(), round(parse_time(length))
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"A video can last at most {MAX_HOURS:,} hours. Lower --length.")
    scenes = []
    for number, kind in product(range(1, count + 1), dict.fromkeys(kinds or KINDS)):
        id, case = f"{kind}-{seed}-{number}", make_case(kind, f"{seed} {number}", seconds, event_seconds)
        item = Item(
            id=id,
            video=str(folder / f"{id}-{seconds}s-{event_seconds}s.mp4"),
            question=case.question,
            options=case.options,
            answer=ascii_uppercase[case.options.index(case.answer)],
            spans=case.spans,
            groups={"category": [kind]},
        )
        scenes.append((item, drawing.lakeside(case.visits)))
    return draw_set(scenes, folder, seconds)


def draw_set(scenes: Sequence[tuple[Item, drawing.Scene]], folder: Path, seconds: int, fps: int = 1) -> Path:
    """Writes the questions file, which it returns, and draws those of its videos that are not there yet."""
    path = write_questions([item for item, _ in scenes], folder / "questions.jsonl")
    for done, (item, scene) in enumerate(scenes, 1):
        if item.lacks_video:
            drawing.write_video(Path(item.video), scene, seconds, fps)
        events.progress("Drawing all videos", done, len(scenes))
    return path
