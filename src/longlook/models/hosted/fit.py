"""Make a request's pictures fit an endpoint. Every picture is still shown, smaller if need be."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL.Image import Resampling

from longlook.models.hosted.tokens import text_bytes
from longlook.models.limits import Limits
from longlook.models.messages import Part, Picture, Request
from longlook.models.model import ModelError
from longlook.video import Frame, contact_sheet

_LEGIBLE_SIDE = 128
_STEP = 0.8


def fit(request: Request, limits: Limits) -> tuple[Request, list[str]]:
    """The request to send, and a sentence for each way in which it had to change."""
    changes = []
    if len(request.pictures) > limits.max_pictures:
        request = _packed(request, limits)
        changes.append(f"Pictures are packed into sheets, as one request holds {limits.max_pictures}.")
    fitted = _shrunk(request, limits)
    if fitted.pictures != request.pictures:
        changes.append("Large pictures are shrunk to the size that this model sees.")
    if not _too_heavy(fitted, limits):
        return fitted, changes
    megabytes = f"{(limits.payload_bytes or 0) / 1e6:g} MB"
    while _too_heavy(fitted, limits):
        side = int(_STEP * max((max(picture.image.size) for picture in fitted.pictures), default=0))
        if side < _LEGIBLE_SIDE:
            raise ModelError(
                f"This request cannot be made to fit in {megabytes}. "
                "Lower --max-frames, or raise LONGLOOK_PAYLOAD_MB if the server takes more."
            )
        fitted = _shrunk(request, replace(limits, picture_side=side))
    return fitted, [*changes, f"Pictures are shrunk, as one request holds {megabytes}."]


def _too_heavy(request: Request, limits: Limits) -> bool:
    if limits.payload_bytes is None:
        return False
    room = limits.payload_bytes - 2000 - 6 * text_bytes(request)  # JSON may spell a byte as \u00XX
    pictures = request.pictures
    if sum(2000 + 4 * picture.image.width * picture.image.height for picture in pictures) <= room:
        return False  # known without encoding anything
    return sum(300 + len(picture.jpeg) * 4 / 3 for picture in pictures) > room


def _shrunk(request: Request, limits: Limits) -> Request:
    def shrink(picture: Picture) -> Picture:
        size = limits.seen_size(*picture.image.size)
        if size == picture.image.size:
            return picture
        return Picture(picture.image.resize(size, Resampling.LANCZOS), picture.frames)

    return _with_pictures(request, [[shrink(picture)] for picture in request.pictures])


def _packed(request: Request, limits: Limits) -> Request:
    """Each picture leaves its tag in the text, and a sheet of tagged cells follows the last one it holds."""
    pictures = request.pictures
    tags = [f"#{number}" for number in range(1, len(pictures) + 1)]
    stand_ins: list[list[Part]] = [[f"[picture {tag}, on the next sheet]\n"] for tag in tags]
    per_sheet = math.ceil(len(pictures) / limits.max_pictures)
    for start in range(0, len(pictures), per_sheet):
        group = pictures[start : start + per_sheet]
        stand_ins[start + len(group) - 1].append(_sheet(group, tags[start : start + per_sheet], limits))
    return _with_pictures(request, stand_ins)


def _sheet(pictures: Sequence[Picture], tags: Sequence[str], limits: Limits) -> Picture:
    columns = math.ceil(math.sqrt(len(pictures)))
    largest = max(max(picture.image.size) for picture in pictures)
    cell = max(32, min(largest, limits.picture_side // columns))
    cells = [Frame(0, picture.image, Path(), 0) for picture in pictures]
    image = contact_sheet(cells, tags, columns, cell)
    if limits.seen_size(*image.size)[0] / image.width * cell < 0.9 * min(largest, _LEGIBLE_SIDE):
        raise ModelError(
            f"One request holds {limits.max_pictures} pictures, and sheets of {len(pictures)} would be "
            "too small to read. Lower --max-frames, or raise LONGLOOK_MAX_PICTURES if the server takes more."
        )
    return Picture(image, [frame for picture in pictures for frame in picture.frames])


def _with_pictures(request: Request, stand_ins: Sequence[Sequence[Part]]) -> Request:
    remaining = iter(stand_ins)

    def swapped(parts: Sequence[Part]) -> list[Part]:
        return [new for part in parts for new in (next(remaining) if isinstance(part, Picture) else [part])]

    return replace(request, messages=[replace(each, parts=swapped(each.parts)) for each in request.messages])
