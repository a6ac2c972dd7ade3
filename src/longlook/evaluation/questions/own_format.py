"""longlook's own question files: JSON Lines, or the same columns as CSV or Parquet."""

import ast
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from longlook.cache import replacing
from longlook.errors import InputError
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.rows import (
    Row,
    Rows,
    column_key,
    csv_rows,
    json_rows,
    parquet_rows,
    reading,
)
from longlook.run import Question
from longlook.spans import Span
from longlook.text import read_text
from longlook.times import parse_time
from longlook.video.sources import is_url

_OPTION_COLUMN = re.compile(r"(?:option|choice) ?([a-z]|\d+)|([a-z])")
_NUMBER = re.compile(r"\d+(\.\d+|,(?!\d{3}$)\d+)?([eE][+-]?\d+)?")
_LIST = re.compile(r"""\s*\[[\s\[]*[\d'"].*\]\s*""", re.DOTALL)
_CURE = "Give video, question and answer, or name the file's --benchmark."


def read_questions(path: Path, videos: Path) -> Iterator[tuple[str, Item]]:
    for number, (place, row) in enumerate(_rows(path), 1):
        with reading(place, _CURE):
            given = {
                column_key(name): value for name, value in row.items() if value not in (None, "", [], "[]")
            }
            yield place, _item({"id": number} | given, videos)


def write_questions(items: Iterable[Item], path: Path) -> Path:
    """An existing file may only be added to, since it could be the user's own."""
    lines = [json.dumps(_row(item, path.parent)) for item in items]
    if path.exists() and not set(read_text(path).splitlines()) <= set(lines):
        raise InputError(f"{path} holds other questions, which would be lost. Give another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text("".join(f"{line}\n" for line in lines))
    return path


def parse_spans(value: Any) -> list[Span]:
    """From `[75, 80]`, a list of those, or `1:15-1:20` with `;` between several."""
    value = _unpacked(value)
    if isinstance(value, str):
        value = [re.split(r"[-–]| to ", part) for part in value.split(";")]
    pairs = value if isinstance(value, list) and all(isinstance(pair, list) for pair in value) else [value]
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"The span {value!r} is not a start and an end. Write [75, 80] or 1:15-1:20.")
    spans = [(_time(start), _time(end)) for start, end in pairs]
    if any(end < start for start, end in spans):
        raise InputError(f"The span {value!r} ends before it starts. Swap the two times.")
    return spans


def _rows(path: Path) -> Rows:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return csv_rows(path, {"question", "query"})
        case ".parquet":
            return parquet_rows(path)
        case _:
            return json_rows(path)


def _row(item: Item, folder: Path) -> Row:
    def relative(file: str | Path) -> str:
        same_drive = Path(file).absolute().drive.lower() == folder.absolute().drive.lower()
        return Path(os.path.relpath(file, folder) if same_drive else file).as_posix()

    categories = [name for names in item.groups.values() for name in names]
    row = {
        "id": item.id,
        "video": relative(item.video),
        "query" if item.answer is None else "question": item.question,
        "options": item.options,
        "answer": item.answer,
        "span": item.spans[0] if len(item.spans) == 1 else item.spans,
        "subtitles": item.subtitles and relative(item.subtitles),
        "category": categories[0] if len(categories) == 1 else categories,
    }
    return {name: value for name, value in row.items() if value}


def _item(row: Row, videos: Path) -> Item:
    question = Question(_text(row["query"] if "query" in row else row["question"]), _options(row))
    if ("start" in row) != ("end" in row):
        raise InputError("A span needs a start and an end. Give both, or neither.")
    span = [row["start"], row["end"]] if "start" in row else row.get("span", [])
    if "query" in row and not span:
        raise InputError("A query has no span to be scored against. Add one.")
    video, category = _text(row["video"]), _unpacked(row.get("category", []))
    categories = [_text(name) for name in (category if isinstance(category, list) else [category])]
    return Item(
        id=_text(row["id"]),
        video=video if is_url(video) else str(_under(videos, video)),
        question=question.text,
        options=list(question.options.values()),
        answer=None if "query" in row else _answer(question, _text(row["answer"])),
        spans=parse_spans(span),
        groups={"category": categories} if categories else {},
        subtitles=_under(videos, _text(row["subtitles"])) if "subtitles" in row else None,
    )


def _options(row: Row) -> Sequence[str]:
    listed = _unpacked(row.get("options", row.get("choices")))
    if isinstance(listed, str):
        listed = listed.split("\n" if "\n" in listed else "|")
    if isinstance(listed, dict):
        row, listed = {column_key(letter): option for letter, option in listed.items()}, None
    if listed is not None:
        return [_text(option) for option in listed]
    labels = ((match[1] or match[2], row[name]) for name in row if (match := _OPTION_COLUMN.fullmatch(name)))
    ranked = {int(label) if label.isdecimal() else ord(label) - ord("a") + 1: text for label, text in labels}
    first = 0 if 0 in ranked else 1
    if sorted(ranked) != list(range(first, first + len(ranked))):
        raise InputError("An option is empty but a later one is not. Fill it, or move the later ones up.")
    return [_text(ranked[rank]) for rank in sorted(ranked)]


def _answer(question: Question, answer: str) -> str:
    if not question.options:
        return answer
    exact = (letter for letter, option in question.options.items() if option == answer)
    letter = answer if answer in question.options else next(exact, None) or question.read_choice(answer)
    if not letter:
        raise InputError(
            f"The answer {answer!r} is none of the options. Give one's text, or its letter: "
            f"{', '.join(question.options)}."
        )
    return letter


def _unpacked(cell: Any) -> Any:
    """A list that stands in one cell, as JSON or as Python writes it, which is how pandas saves one."""
    if not (isinstance(cell, str) and _LIST.fullmatch(cell)):
        return cell
    with suppress(ValueError):
        return json.loads(cell)
    # Python would join 'a' 'b' into one text, and that is how NumPy writes two.
    with suppress(ValueError, SyntaxError, MemoryError):
        if not re.search(r"""['"]\s+['"]""", cell):
            return ast.literal_eval(cell.strip())
    raise InputError(f'{cell[:60]!r} is not a list. Write it like ["a", "b"] or [75, 80].')


def _text(value: Any) -> str:
    if isinstance(value, list | dict) or not (text := "" if value is None else str(value).strip()):
        raise InputError(f"{json.dumps(value)[:60]} stands where text should. Write it as one string.")
    return text


def _time(value: Any) -> float:
    """A decimal comma is read as one, unless it could as well mark thousands."""
    text = str(value).strip()
    number = _NUMBER.fullmatch(text)
    return parse_time(float(text.replace(",", ".")) if number else text)


def _under(folder: Path, name: str) -> Path:
    """A file written on Windows has backslashes, which are ordinary characters elsewhere."""
    path = folder / name
    return path if "\\" not in name or path.exists() else folder / name.replace("\\", "/")
