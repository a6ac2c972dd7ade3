"""Questions to train on: any file that `eval` reads, or the records released for reinforcement learning."""

import math
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from longlook.errors import InputError
from longlook.evaluation import load_questions
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.options import split_options
from longlook.evaluation.questions.rows import Row, json_rows, reading
from longlook.run import Question
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.text import read_text
from longlook.video import Video

_SHARE = re.compile(r"(first|end|random):(\d+(?:\.\d+)?%|\d+)")


def read_questions(
    path: Path, benchmark: str | None = None, videos: Path | None = None, seed: int = 0
) -> list[Item]:
    if path.suffix.lower() in (".yaml", ".yml"):
        items = list(_listed(path, videos, seed))
    elif not benchmark and path.suffix.lower() in (".json", ".jsonl") and _is_released(path):
        items = _released(path, videos)
    else:
        items = load_questions(path, benchmark, videos=videos)
    if not items:
        raise InputError(f"{path} gives no questions. Check the files that it lists, and their shares.")
    for item in items:
        if item.answer is None:
            raise InputError(f"Question {item.id} of {path} has no answer to learn from. Add it.")
        if item.lacks_video:
            raise InputError(f"There is no video {item.video}. Name the videos' folder with --videos.")
    return items


def begin(item: Item, settings: Settings) -> Episode:
    """The episode that `ask` would play."""
    video = Video(item.video)
    return Episode(video, str(Question(item.question, item.options)), settings, span=(0, item.end_in(video)))


def _is_released(path: Path) -> bool:
    return {"problem", "solution", "videos"} <= next((row for _, row in json_rows(path)), {}).keys()


def _released(path: Path, videos: Path | None) -> list[Item]:
    items = []
    for number, (place, row) in enumerate(json_rows(path), 1):
        with reading(place, "Give problem, solution and videos."):
            items.append(_item(f"{path.stem}-{number}", row, (videos or path.parent).absolute()))
    return items


def _item(id: str, row: Row, videos: Path) -> Item:
    problem, solution = row["problem"].replace("<image>", "", 1).strip(), str(row["solution"]).strip()
    is_open = (row.get("extra_info") or {}).get("answer_type") == "open_ended"
    text, options = (problem, []) if is_open else split_options(problem)
    if options and not (letter := Question(text, options).read_choice(solution)):
        raise ValueError(f"the solution {solution!r} is none of the options")
    (video,) = row["videos"]
    return Item(id, str(videos / video), text, options, letter if options else solution)


def _listed(path: Path, videos: Path | None, seed: int) -> Iterator[Item]:
    import yaml

    with reading(str(path), "List each file under `datasets`, with its json_path and sampling_strategy."):
        try:
            entries = yaml.safe_load(read_text(path))["datasets"]
        except yaml.YAMLError as error:
            raise ValueError(error) from None
        for entry in entries:
            items = _released(path.parent / entry["json_path"], videos)
            yield from _share(items, entry.get("sampling_strategy", "all"), seed)


def _share(items: Sequence[Item], strategy: str, seed: int) -> Sequence[Item]:
    if strategy == "all":
        return items
    if not (asked := _SHARE.fullmatch(strategy.replace(" ", ""))):
        raise ValueError(f"{strategy!r} is not all, first:N, end:N or random:N, where N may end in %")
    where, size = asked.groups()
    count = math.ceil(len(items) * float(size[:-1]) / 100) if size.endswith("%") else int(size)
    count = min(count, len(items))
    if where == "random":
        return random.Random(seed).sample(items, count)
    return items[:count] if where == "first" else items[len(items) - count :]
