"""Scenes whose answers are exact. Each kind hides one fact among distractors, at seeded times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from random import Random

from longlook import drawing
from longlook.drawing import Visit
from longlook.spans import Span
from longlook.times import format_time

SHAPES: dict[str, drawing.Shape] = {
    "hot-air balloon": drawing.balloon,
    "sailing boat": drawing.boat,
    "bus": drawing.bus,
    "aeroplane": drawing.aeroplane,
}
COLOURS = ("red", "yellow", "green", "blue", "purple", "orange")
SLOTS = 20


@dataclass(frozen=True)
class Case:
    question: str
    options: Sequence[str]
    answer: str
    """The right option's text."""
    visits: Sequence[Visit]
    """What `drawing.lakeside` is to draw."""
    spans: Sequence[Span] = ()


class Stage:
    """Hands out times at which nothing else is happening. They are whole seconds, so spans are exact."""

    def __init__(self, random: Random, seconds: int, event_seconds: int) -> None:
        self.random, self.seconds, self.event_seconds = random, seconds, event_seconds
        self.slot = seconds // SLOTS
        self._free = random.sample(range(SLOTS), SLOTS)

    def visit(self, shape: str, colour: str | None = None, seconds: int | None = None) -> Visit:
        seconds = seconds or self.event_seconds
        start = self._free.pop() * self.slot + self.random.randint(1, self.slot - seconds)
        return Visit(SHAPES[shape], colour or self.random.choice(COLOURS), start, seconds)

    def shapes(self) -> list[str]:
        return self.random.sample(list(SHAPES), len(SHAPES))


def brief(stage: Stage) -> Case:
    shapes, colours = stage.shapes(), stage.random.sample(COLOURS, 4)
    visits = [stage.visit(shape, colour) for shape, colour in zip(shapes, colours, strict=True)]
    return Case(f"What colour is the {shapes[0]}?", colours, colours[0], visits, _spans(visits[:1]))


def count(stage: Stage) -> Case:
    shape, *others = stage.shapes()
    least = stage.random.randint(1, 3)
    counted = [stage.visit(shape) for _ in range(least + stage.random.randrange(4))]
    return Case(
        f"How many times does any {shape} pass?",
        [str(least + n) for n in range(4)],
        str(len(counted)),
        [*counted, *map(stage.visit, others)],
        _spans(counted),
    )


def order(stage: Stage) -> Case:
    shapes = stage.shapes()[:3]
    visits = sorted(map(stage.visit, shapes), key=lambda visit: visit.start)
    names = {draw: name for name, draw in SHAPES.items()}
    right, *wrong = (", then ".join(names[visit.shape] for visit in turn) for turn in permutations(visits))
    options = [right, *stage.random.sample(wrong, 3)]
    return Case("In which order do these appear?", options, right, visits, _spans(visits))


def text(stage: Stage) -> Case:
    codes = [
        f"{stage.random.choice('HKMRTX')}{number}" for number in stage.random.sample(range(1000, 10000), 4)
    ]
    colours = stage.random.sample(COLOURS, 4)
    visits = [
        Visit(partial(drawing.numbered_bus, code=code), colour, stage.visit("bus").start, stage.event_seconds)
        for code, colour in zip(codes, colours, strict=True)
    ]
    return Case(
        f"Which code is on the side of the {colours[0]} bus?", codes, codes[0], visits, _spans(visits[:1])
    )


def change(stage: Stage) -> Case:
    passing = [stage.visit("bus") for _ in range(4)]  # each hides the parcel, and one of them takes it
    gone = passing[0].start + passing[0].seconds
    times = [format_time(bus.start + bus.seconds, 0) for bus in passing]
    return Case(
        "When is the parcel at the roadside first seen to be gone for good?",
        times,
        times[0],
        [Visit(drawing.parcel, "#b5803c", 0, gone), *passing],
        [(passing[0].start - 1, min(gone + stage.event_seconds, stage.seconds))],
    )


def absent(stage: Stage) -> Case:
    shapes, colours = stage.shapes(), stage.random.sample(COLOURS, 4)
    options = [f"The {colour} {shape}" for shape, colour in zip(shapes, colours, strict=True)]
    present = [stage.visit(shape, colour) for shape, colour in zip(shapes[1:], colours[1:], strict=True)]
    return Case(
        "Which of these never appears?", options, options[0], [*present, stage.visit(shapes[0], colours[1])]
    )


def topic(stage: Stage) -> Case:
    shape, *others = shapes = stage.shapes()
    visits = [
        *map(stage.visit, others),
        *(stage.visit(shape, seconds=stage.slot - 1) for _ in range(SLOTS - 3)),
    ]
    options = [f"One {name} after another" for name in shapes]
    return Case("What is the video as a whole mainly about?", options, options[0], visits)


KINDS: dict[str, Callable[[Stage], Case]] = {
    kind.__name__: kind for kind in (brief, count, order, text, change, absent, topic)
}


def _spans(visits: Sequence[Visit]) -> list[Span]:
    return sorted((visit.start, visit.start + visit.seconds) for visit in visits)
