"""A question set on much longer videos: each one is hidden at a seeded place among others of the set.

A folder is one timeline, so the long video is a folder of links. Nothing is copied or encoded again.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, cycle
from pathlib import Path
from random import Random

from longlook import events
from longlook.errors import InputError, LonglookError
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.own_format import write_questions
from longlook.evaluation.questions.subtitles import shifted_subtitles
from longlook.index.subtitles import Cue, load_subtitles
from longlook.times import parse_time
from longlook.video import Video
from longlook.video.sources import videos_in

_MOST_PARTS = 10_000


@dataclass(frozen=True)
class _Part:
    path: Path
    fingerprint: str
    duration: float
    cues: Sequence[Cue]


def lengthen(
    questions: Sequence[Item], out: str | Path, *, length: float | str = "10h", seed: int = 0
) -> Path:
    """Returns the new questions file. Whole videos are joined, until they last at least `length`."""
    folder, seconds = Path(out).absolute(), parse_time(length)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give a new folder as --out.")
    usable = [item for item in questions if _can_be_scored(item)]
    if not usable:
        raise InputError("No question has an answer to be scored against. Give a set that has its answers.")
    if len(usable) < len(questions):
        events.notice(f"Left out {len(questions) - len(usable)} questions that have no usable answer.")
    parts = _open_all(questions)
    if len({part.fingerprint for part in parts.values()}) < 2:
        raise InputError("Joining needs at least two different videos that can be read. Check --videos.")
    places: dict[str, tuple[Path, Path | None, float]] = {}
    for number, (video, target) in enumerate(parts.items(), 1):
        joined, place = _arrange(target, list(parts.values()), seconds, Random(f"{seed} {number}"))
        starts = [0, *accumulate(part.duration for part in joined)]
        timeline = folder / f"{number:04}"
        _link(joined, timeline)
        subtitles = _write_subtitles(joined, starts, timeline.with_suffix(".json"))
        places[video] = timeline, subtitles, starts[place]
    moved = [_moved(item, *places[item.video]) for item in usable if item.video in places]
    return write_questions(moved, folder / "questions.jsonl")


def _can_be_scored(item: Item) -> bool:
    return item.answer in item.lettered if item.options else bool(item.answer or item.spans)


def _open_all(questions: Sequence[Item]) -> dict[str, _Part]:
    parts, by_video = {}, {item.video: item for item in questions}
    for done, (source, item) in enumerate(by_video.items(), 1):
        try:
            with Video(source) as video:
                if len(video.files) > 1:
                    raise InputError(f"{source} is already a folder of videos.")
                said = shifted_subtitles(item, video) if item.subtitles else load_subtitles(video)
                parts[source] = _Part(
                    video.files[0].path, video.files[0].fingerprint, video.duration, said.cues
                )
        except LonglookError as error:
            events.notice(f"Left out, with its questions: {error}")
        events.progress("Opening the videos", done, len(by_video))
    return parts


def _arrange(target: _Part, parts: list[_Part], seconds: float, random: Random) -> tuple[list[_Part], int]:
    """Other videos repeat only when there are too few. The target never does."""
    others = [part for part in parts if part.fingerprint != target.fingerprint]
    joined: list[_Part] = []
    total = target.duration
    for part in cycle(random.sample(others, len(others))):
        if total >= seconds:
            break
        if len(joined) == _MOST_PARTS:
            raise InputError(f"That length takes over {_MOST_PARTS:,} of these videos. Lower --length.")
        joined.append(part)
        total += part.duration
    place = random.randint(0, len(joined))
    return [*joined[:place], target, *joined[place:]], place


def _link(parts: Sequence[_Part], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, part in enumerate(parts, 1):
        link = folder / f"{number:05}{part.path.suffix}"
        try:
            link.symlink_to(part.path)
        except OSError:  # Windows allows these only in developer mode
            if folder.stat().st_dev != part.path.stat().st_dev:
                raise InputError(
                    f"Cannot link {part.path} into {folder}. Give an --out on its drive."
                ) from None
            link.hardlink_to(part.path)
    if len(videos_in(folder)) < len(parts):
        raise InputError(f"A file linked in {folder} has no video's extension. Rename the original.")


def _write_subtitles(parts: Sequence[_Part], starts: Sequence[float], path: Path) -> Path | None:
    cues = [
        {"start": start + cue.start, "end": start + cue.end, "text": cue.text}
        for part, start in zip(parts, starts, strict=False)
        for cue in part.cues
    ]
    if not cues:
        return None
    path.write_text(json.dumps(cues))
    return path


def _moved(item: Item, video: Path, subtitles: Path | None, start: float) -> Item:
    spans = [(start + first, start + last) for first, last in item.spans]
    return replace(item, video=str(video), subtitles=subtitles, spans=spans)
