"""One file's on-screen text in SQLite. Each save is one transaction, so a kill loses only seconds."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from longlook import spans
from longlook.boxes import Box
from longlook.index.database import recall, transaction
from longlook.spans import Span

if TYPE_CHECKING:
    from longlook.index.screen.eye import Reading

FORMAT = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS shown (start REAL, end REAL, text TEXT, box TEXT);
CREATE TABLE IF NOT EXISTS done (start REAL, end REAL);
CREATE TABLE IF NOT EXISTS readings (text TEXT, rects TEXT, pixels BLOB);
"""


@dataclass(frozen=True)
class Shown:
    start: float
    end: float
    text: str
    box: Box


def joined(pieces: Iterable[Shown]) -> list[Shown]:
    """In order of appearance, with each line's pieces that follow on from one another made one."""
    whole: list[Shown] = []
    ending: dict[tuple[float, str], list[int]] = {}
    for piece in sorted(pieces, key=lambda piece: piece.start):
        if open_ended := ending.get((piece.start, piece.text)):
            place = min(open_ended, key=lambda n: np.abs(np.subtract(whole[n].box, piece.box)).sum())
            open_ended.remove(place)
            whole[place] = replace(whole[place], end=piece.end)
        else:
            place = len(whole)
            whole.append(piece)
        ending.setdefault((piece.end, piece.text), []).append(place)
    return whole


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / "screen.sqlite"

    def done(self) -> list[Span]:
        return spans.merge(recall(self._path, _TABLES, "SELECT start, end FROM done"))

    def shown(self, start: float, end: float) -> list[Shown]:
        if not self._path.exists():
            return []
        with self._open() as database:
            rows = database.execute(
                "SELECT * FROM shown WHERE end > ? AND start < ?", [start, end]
            ).fetchall()
        return joined(Shown(a, b, text, tuple(json.loads(box))) for a, b, text, box in rows)

    def readings(self) -> list["Reading"]:
        """The latest lines read, oldest first."""
        from longlook.index.screen.eye import REMEMBERED, Reading
        from longlook.index.screen.ink import Rect

        with self._open() as database:
            rows = database.execute(
                "SELECT * FROM readings ORDER BY rowid DESC LIMIT ?", [REMEMBERED]
            ).fetchall()
        readings = []
        for text, rects, packed in reversed(rows):
            rect, anchor = (Rect(*sides) for sides in json.loads(rects))
            pixels = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(rect.height, rect.width)
            readings.append(Reading(text, rect, pixels, anchor))
        return readings

    def save(self, span: Span, shown: Iterable[Shown], readings: Sequence["Reading"]) -> None:
        with self._open() as database:
            database.executemany(
                "INSERT INTO shown VALUES (?, ?, ?, ?)",
                [(line.start, line.end, line.text, json.dumps(line.box)) for line in joined(shown)],
            )
            database.executemany(
                "INSERT INTO readings VALUES (?, ?, ?)",
                [
                    (r.text, json.dumps([r.rect, r.anchor]), zlib.compress(r.pixels.tobytes()))
                    for r in readings
                ],
            )
            if span[1] > span[0]:
                database.execute("INSERT INTO done VALUES (?, ?)", span)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, _TABLES)
