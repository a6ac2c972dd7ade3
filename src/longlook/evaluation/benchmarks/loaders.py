"""From a row of each benchmark's own file to the questions in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from longlook.errors import InputError
from longlook.evaluation.benchmarks.media import Media
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.options import split_options
from longlook.evaluation.questions.own_format import parse_spans
from longlook.evaluation.questions.rows import Row, Rows, json_rows
from longlook.text import read_text

Items = Iterator[Item]

_DISCIPLINES = ("Art", "Business", "Engineering", "Humanities", "Medicine", "Science")


@dataclass
class Source:
    """The file that a row came from."""

    path: Path
    media: Media
    number: int = 0
    """Of the row, from 1."""

    @cached_property
    def subset_answers(self) -> dict[str, int]:
        return {id: answer for row in self._beside("subset_answers.json") for id, answer in row.items()}

    @cached_property
    def disciplines(self) -> dict[str, str]:
        return {row["video_id"]: row["label"] for row in self._beside("video_sources.jsonl")}

    def _beside(self, name: str) -> list[Row]:
        path = Media(self.path.parent).file(name)
        return [row for _, row in json_rows(path)] if path else []


def video_mme(row: Row, source: Source) -> Items:
    yield Item(
        row["question_id"],
        source.media.video(f"{row['videoID']}.mp4"),
        row["question"],
        row["options"],
        row["answer"],
        groups=_groups(row, "duration", "domain", "sub_category", "task_type"),
        subtitles=source.media.file(f"{row['videoID']}.srt"),
    )


def long_video_bench(row: Row, source: Source) -> Items:
    padded = (row.get(f"option{n}", "N/A") for n in range(5))
    yield Item(
        row["id"],
        source.media.video(row["video_path"]),
        row["question"],
        row.get("candidates") or [option for option in padded if option != "N/A"],
        _letter(row.get("correct_choice")),
        groups=_groups(row, "duration_group", "question_category", "level"),
        subtitles=source.media.file(row["subtitle_path"]),
        subtitles_offset=row["starting_timestamp_for_subtitles"],
        end=row["duration"],
    )


def lvbench(row: Row, source: Source) -> Items:
    video = source.media.video(f"{row['key']}.mp4", f"{source.number - 1:08}.mp4")
    for qa in row["qa"]:
        try:
            spans = parse_spans(qa.get("time_reference") or [])
        except InputError:  # it is only a hint, and is not part of the score
            spans = []
        yield Item(
            str(qa["uid"]),
            video,
            *split_options(qa["question"]),
            qa["answer"],
            spans,
            _groups(qa, "question_type"),
        )


def mlvu(row: Row, source: Source) -> Items:
    options, answer = row.get("candidates", []), row.get("answer")
    yield Item(
        row.get("question_id", f"{source.path.stem}-{source.number}"),
        source.media.video(f"{source.path.stem}/{row['video']}", row["video"]),
        row["question"],
        options,
        LETTERS[options.index(answer)] if answer in options else answer,
        groups=_groups(row, "question_type"),
    )


def egoschema(row: Row, source: Source) -> Items:
    answer = _letter(source.subset_answers.get(row["q_uid"]))
    yield Item(
        row["q_uid"],
        source.media.video(f"{row['q_uid']}.mp4"),
        row["question"],
        [row[f"option {n}"] for n in range(5)],
        answer,
        groups={"split": ["subset" if answer else "withheld"]},
    )


def mmvu(row: Row, source: Source) -> Items:
    yield Item(
        row["id"],
        source.media.video(row["video"].rpartition("videos/")[2]),
        row["question"],
        [option for _, option in sorted(row["choices"].items()) if option],
        row.get("answer"),
        groups=_groups(row | row["metadata"], "question_type", "subject"),
    )


def video_mmmu(row: Row, source: Source) -> Items:
    ((track, records),) = row.items()
    for record in records.values():
        video = source.media.video(f"{record['id']}.mp4")
        yield Item(
            f"{track}-{record['id']}",
            video,
            re.sub(r"<image \d+>", "(see the picture at the very end of the video)", record["question"]),
            record.get("options") or (),
            str(record["answer"]),
            groups={
                "track": [track],
                "discipline": [n for n in _DISCIPLINES if n == Path(video).parent.name],
            },
        )


def video_mmlu(row: Row, source: Source) -> Items:
    name = row["video_id"]
    groups = _groups({"discipline": source.disciplines.get(name)}, "discipline")
    for number, qa in enumerate(row["reasoning_qa"], 1):
        video = source.media.video(f"{name}.mp4")
        yield Item(f"{name}-{number}", video, qa["question"], answer=str(qa["answer"]), groups=groups)


def long_video_reason(row: Row, source: Source) -> Items:
    video = row["videos"] if isinstance(row["videos"], str) else row["videos"][0]
    yield Item(
        str(row.get("problem_id", source.number)),
        source.media.video(video, Path(video).name),
        *split_options(row["problem"].removeprefix("<image>")),
        re.sub(r"</?answer>", "", row.get("solution") or row["answer"]).strip(),
        groups=_groups(row, "problem_type"),
    )


def charades_sta(row: Row, source: Source) -> Items:
    (name, start, end), sentence = row["moment"].split(), row["sentence"]
    video = source.media.video(f"{name}.mp4")
    yield Item(f"{name}-{source.number}", video, sentence, spans=[(float(start), float(end))])


def charades_rows(path: Path) -> Rows:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            yield (
                f"{path}, line {number}",
                dict(zip(("moment", "sentence"), line.split("##", 1), strict=False)),
            )


def _letter(index: int | None) -> str | None:
    return None if index is None or index < 0 else LETTERS[index]


def _groups(row: Row, *names: str) -> dict[str, list[str]]:
    values: dict[str, Any] = {name: row[name] for name in names if row.get(name) is not None}
    return {name: list(map(str, v if isinstance(v, list) else [v])) for name, v in values.items()}
