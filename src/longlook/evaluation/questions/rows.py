"""Rows from JSON, JSON Lines, CSV and Parquet files, each with its place for error messages."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from longlook.errors import InputError
from longlook.extras import require
from longlook.text import read_text

Row = dict[str, Any]
Rows = Iterator[tuple[str, Row]]

_NOT_SPACE = re.compile(r"\S")


@contextmanager
def reading(place: str, cure: str) -> Iterator[None]:
    """Turns whatever is wrong with a row into one line that says where it is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except KeyError as error:
        raise InputError(f"{place}: there is no {error}. {cure}") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{place}: {error}. {cure}") from None


def json_rows(path: Path) -> Rows:
    """From objects one after another, however they are laid out, or from a list of them."""
    text, decoder = read_text(path), json.JSONDecoder()
    at, line = 0, 1
    while found := _NOT_SPACE.search(text, at):
        start = found.start()
        line += text.count("\n", at, start)
        place = f"{path}, line {line}"
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place}: this is not JSON ({error}). Write one object a line.") from None
        line += text.count("\n", start, at)
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            where = f"{path}, record {number}" if isinstance(value, list) else place
            if not isinstance(row, dict):
                raise InputError(f"{where}: this is not a JSON object. Write one object for each question.")
            yield where, row


def csv_rows(path: Path, needed: set[str]) -> Rows:
    """The header is the first line to name a `needed` column beside others, whatever separates them."""
    lines = io.StringIO(read_text(path)).readlines()
    for above, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = {column_key(name.strip(' "\n')) for name in line.split(delimiter)}
            if len(names) > 1 and names & needed:
                return _table(path, ["\n"] * above + lines[above:], delimiter)
    raise InputError(
        f"{path} has no header row. Name its columns video, question and answer, and save as CSV."
    )


def parquet_rows(path: Path) -> Rows:
    require("eval", "Reading Parquet")
    from pyarrow import parquet

    with reading(str(path), "Download it again."), path.open("rb") as file:
        rows = parquet.read_table(file).to_pylist()
    return ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))


def column_key(name: str) -> str:
    """`Option_A` and ` option a ` are one column."""
    return " ".join(name.replace("_", " ").casefold().split())


def _table(path: Path, lines: list[str], delimiter: str) -> Rows:
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(f"{path}, line {table.line_num}", [cell.strip() for cell in row]) for row in table]
    except csv.Error as error:
        raise InputError(f"{path}, line {table.line_num}: {error}. Check the quotation marks.") from None
    (place, names), *body = (row for row in rows if any(row[1]))
    header = list(map(column_key, names))
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{place}: two columns are named {twice[0]!r}. Rename one.")
    for place, cells in body:
        if any(cells[len(header) :]):
            raise InputError(
                f"{place}: there are more cells than columns. Quote text that holds a separator."
            )
        if cells != names:
            yield place, dict(zip(header, cells, strict=False))
