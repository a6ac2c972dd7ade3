"""`--csv`."""

import csv
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from longlook.errors import InputError

if TYPE_CHECKING:
    from longlook.index import Moment
    from longlook.run import Evidence


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("--json and --csv both go to standard output. Choose one.")


def print_csv(rows: "Sequence[Evidence | Moment]", columns: Sequence[str]) -> None:
    """A last column, `at`, has the time as a player shows it, with hours, which spreadsheets then keep."""
    from longlook.run.answer import plain
    from longlook.text import never_a_formula

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow([*columns, "at"])
    for row in rows:
        cells = (" ".join(cell) if isinstance(cell, tuple) else cell for cell in map(plain(row).get, columns))
        minutes, seconds = divmod(int(row.time), 60)
        table.writerow([*map(never_a_formula, cells), f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"])
