"""Any question file as a checked list, and the part of it that was asked for."""

import random
from collections.abc import Sequence
from pathlib import Path

from longlook import events
from longlook.errors import InputError
from longlook.evaluation.benchmarks import benchmark_named
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.own_format import read_questions


def load_questions(
    path: str | Path,
    benchmark: str | None = None,
    *,
    videos: str | Path | None = None,
    only: Sequence[str] = (),
    limit: int | None = None,
    seed: int = 0,
) -> list[Item]:
    """`only` holds categories, as `NAME` or `GROUPING=NAME`. `limit` takes a sample that `seed` decides."""
    path = Path(path)
    folder = Path(videos or (path if path.is_dir() else path.parent)).absolute()
    if videos and not folder.is_dir():
        raise InputError(f"--videos {videos} is not a folder. Give the folder that the videos are under.")
    read = benchmark_named(benchmark).read if benchmark else read_questions
    by_id: dict[str, Item] = {}
    for place, item in read(path, folder):
        if by_id.setdefault(item.id, item) is not item:
            raise InputError(f"{place}: the id {item.id!r} is used twice. Give each question its own.")
    if not by_id:
        raise InputError(f"{path} holds no questions. Give JSON Lines or CSV, or name its --benchmark.")
    items = _sample(_within(list(by_id.values()), only), limit, seed)
    if lost := [item.id for item in items if item.options and item.answer not in (None, *item.lettered)]:
        events.notice(
            f"The answer is none of the options in {', '.join(lost)}. These can only count as wrong."
        )
    return items


def _within(items: list[Item], only: Sequence[str]) -> list[Item]:
    def labels(item: Item) -> set[str]:
        return {f"{by}={name}" for by, names in item.groups.items() for name in names}

    known = {label for item in items for label in labels(item)}
    wanted: set[str] = set()
    for given in only:
        if not (meant := {label for label in known if given in (label, label.partition("=")[2])}):
            raise InputError(
                f"No question is in {given!r}. Give --only one of: {', '.join(sorted(known)) or 'none'}."
            )
        wanted |= meant
    return [item for item in items if labels(item) & wanted] if only else items


def _sample(items: list[Item], limit: int | None, seed: int) -> list[Item]:
    """A larger limit keeps all that a smaller one took, so that a run can be extended."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit cannot be {limit}. Give a number from 1 up.")
    order = list(range(len(items)))
    random.Random(seed).shuffle(order)
    return [items[index] for index in sorted(order[:limit])]
