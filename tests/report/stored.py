"""Runs to report on. Those in `released/` were stored by longlook 0.1.0, with their paths shortened."""

import json
import shutil
from pathlib import Path

from longlook.paths import runs_folder

RELEASED = Path(__file__).parent / "released"
ANSWERED, FAILED = "20270102-110024-c61f43", "20270102-110027-5de818"


def stored(id=ANSWERED, name=None, **changes):
    """A copy among the stored runs. Each keyword is a kind of line, with the fields to change in it."""
    folder = shutil.copytree(RELEASED / id, runs_folder() / (name or id), copy_function=shutil.copy)
    write(folder, [line | changes.get(line["kind"], {}) for line in lines_of(folder)])
    return folder


def lines_of(folder):
    return [json.loads(line) for line in (folder / "trace.jsonl").read_bytes().splitlines()]


def write(folder, lines):
    (folder / "trace.jsonl").write_bytes("".join(f"{json.dumps(line)}\n" for line in lines).encode())


def evidence(**fields):
    return lines_of(RELEASED / ANSWERED)[-1]["evidence"][0] | fields
