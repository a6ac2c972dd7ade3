"""One file's picture index in SQLite. A chunk is saved in one transaction, so a kill loses only that."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from longlook.index.changes import GRID, Signature
from longlook.index.database import recall, transaction

FORMAT = 1
_LENT = 0.99  # the length of a borrowed vector, which marks it and ranks it just below its own frame
_TABLES = """
CREATE TABLE IF NOT EXISTS pictures (time REAL PRIMARY KEY, signature BLOB, vector BLOB, detail BLOB);
CREATE TABLE IF NOT EXISTS repeats (time REAL PRIMARY KEY, picture REAL);
CREATE TABLE IF NOT EXISTS done (step REAL, chunk INTEGER, PRIMARY KEY (step, chunk));
"""


@dataclass
class Known:
    """A distinct picture, named by the time of its frame."""

    time: float
    signature: Signature
    vector: bytes = b""
    detail: bytes | None = None
    """The vector of a crop around a small change that led to this picture."""
    borrowed: bool = False
    """Its `vector` is that of a picture that looks much the same."""


@dataclass(frozen=True)
class Timeline:
    """Marks in time order. Each stands for the video from its time until the next mark."""

    times: NDArray[np.float64]
    pictures: NDArray[np.intp]
    """Which picture each mark shows."""
    vectors: NDArray[np.float32]
    """Two for each picture: the whole, then its detail or the whole again."""


def pack(vector: NDArray[np.float32]) -> bytes:
    return vector.astype("<f2").tobytes()


def lend(picture: Known) -> bytes:
    return pack(_LENT * _unpack(picture.vector))


def _unpack(packed: bytes) -> NDArray[np.float32]:
    return np.frombuffer(packed, "<f2").astype(np.float32)


def _known(time: float, signature: bytes, vector: bytes, detail: bytes | None) -> Known:
    borrowed = bool(np.linalg.norm(_unpack(vector)) < (1 + _LENT) / 2)
    return Known(time, np.frombuffer(signature, np.uint8).reshape(GRID, GRID, 3), vector, detail, borrowed)


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "pictures.sqlite"

    def done(self) -> list[tuple[float, int]]:
        """The step and number of each finished chunk."""
        return recall(self.path, _TABLES, "SELECT step, chunk FROM done")

    def latest(self, before: float, count: int) -> list[Known]:
        with transaction(self.path, _TABLES) as database:
            rows = database.execute(
                "SELECT * FROM pictures WHERE time < ? ORDER BY time DESC LIMIT ?", [before, count]
            ).fetchall()
        return [_known(*row) for row in rows]

    def save(
        self,
        step: float,
        chunk: int,
        outdated: tuple[float, float],
        pictures: Sequence[Known],
        repeats: dict[float, float],
    ) -> None:
        """`repeats` replace those that a coarser pass saw within `outdated`."""
        with transaction(self.path, _TABLES) as database:
            database.executemany(
                "REPLACE INTO pictures VALUES (?, ?, ?, ?)",
                [(known.time, known.signature.tobytes(), known.vector, known.detail) for known in pictures],
            )
            database.execute("DELETE FROM repeats WHERE time >= ? AND time < ?", outdated)
            database.executemany("REPLACE INTO repeats VALUES (?, ?)", repeats.items())
            database.execute("REPLACE INTO done VALUES (?, ?)", [step, chunk])

    def timeline(self) -> Timeline | None:
        with transaction(self.path, _TABLES) as database:
            marks = dict(database.execute("SELECT time, picture FROM repeats"))
            rows = database.execute(
                "SELECT time, vector, coalesce(detail, vector) FROM pictures ORDER BY time"
            ).fetchall()
        if not rows:
            return None
        embedded = [row[0] for row in rows]
        times, shown = np.array(sorted((marks | dict(zip(embedded, embedded, strict=True))).items())).T
        vectors = _unpack(b"".join(row[1] + row[2] for row in rows))
        return Timeline(
            times, np.searchsorted(embedded, np.asarray(shown)), vectors.reshape(len(rows), 2, -1)
        )
