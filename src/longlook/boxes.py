"""Parts of a picture."""

from collections.abc import Sequence

from longlook.errors import InputError

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the picture."""


def checked_box(box: Sequence[float]) -> Box:
    left, top, right, bottom = box
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise InputError(
            f"{list(box)} is no box. Give left, top, right, bottom as fractions of the picture from 0 to 1."
        )
    return left, top, right, bottom
