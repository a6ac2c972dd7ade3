"""Reads an MP4's edit lists, to learn whether FFmpeg has to apply them sample by sample.

That is most of the time it takes to open a long file, and most edit lists cut nothing.
"""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

_MAX_BOXES = 64
_SPARE_SECONDS = {"audio": 0.1}  # audio codecs pad their ends
_ROUNDING = 0.005


def single_edits(path: Path) -> list[float]:
    """The seconds that each track plays for. Empty unless every track has exactly one edit."""
    with path.open("rb") as file:
        whole = range(file.seek(0, os.SEEK_END))
        try:
            movie = next(_boxes(file, whole, b"moov"))
            header = _start_of(file, next(_boxes(file, movie, b"mvhd")))
            (ticks_a_second,) = struct.unpack_from(">I", header, 20 if header[0] else 12)
            seconds = []
            for track in _boxes(file, movie, b"trak"):
                edits = _start_of(file, next(_boxes(file, next(_boxes(file, track, b"edts")), b"elst")))
                count, ticks = struct.unpack_from(">IQ" if edits[0] else ">II", edits, 4)
                if count != 1:
                    return []
                seconds.append(ticks / ticks_a_second)
        except (StopIteration, IndexError, ZeroDivisionError, struct.error):
            return []
    return seconds


def cut_nothing(edits: list[float], container: InputContainer) -> bool:
    """Whether the edits play each track whole, in a file that was opened without applying them."""
    return len(edits) == len(container.streams) and all(
        stream.start_time == 0
        and (stream.duration or 0) * (stream.time_base or 0) - seconds
        < _SPARE_SECONDS.get(stream.type, _ROUNDING)
        for stream, seconds in zip(container.streams, edits, strict=True)
    )


def _boxes(file: BinaryIO, parent: range, kind: bytes) -> Iterator[range]:
    """The bytes inside each box of one kind."""
    start = parent.start
    for _ in range(_MAX_BOXES):
        if start + 8 > parent.stop:
            return
        header = _start_of(file, range(start, parent.stop))
        size, name = struct.unpack_from(">I4s", header)
        body = start + 8
        if size == 1:
            size, body = struct.unpack_from(">Q", header, 8)[0], body + 8
        if name == kind:
            yield range(body, start + size)
        start += max(8, size)


def _start_of(file: BinaryIO, box: range) -> bytes:
    file.seek(box.start)
    return file.read(24)
