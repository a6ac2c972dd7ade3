"""Every index is kept for each file, in that file's own times. Callers use the joined timeline."""

from collections.abc import Iterable

from longlook import spans
from longlook.spans import Span
from longlook.video import VideoFile

_ROUNDING = 1e-6  # a range that ends on a file's edge must not reach into its neighbour


def split(files: Iterable[VideoFile], start: float, end: float) -> list[tuple[VideoFile, Span]]:
    """The files that a range touches, each with its part of the range in its own times."""
    parts = ((file, (max(0.0, start - file.offset), min(file.duration, end - file.offset))) for file in files)
    return [(file, (first, last)) for file, (first, last) in parts if last - first > _ROUNDING]


def join(stretches: Iterable[tuple[VideoFile, Iterable[Span]]]) -> list[Span]:
    """Each file's stretches, merged on the joined timeline."""
    return spans.merge(
        (file.offset + start, file.offset + end) for file, own in stretches for start, end in own
    )
