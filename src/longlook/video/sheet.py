"""Many frames on one picture, each with a label."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from longlook.errors import InputError
from longlook.times import format_time
from longlook.video.frame import Frame

_MAX_PIXELS = 64_000_000
_MIN_CELL = 32
_MIN_FONT = 10
_GAP = 2
_GAP_COLOUR = (96, 96, 96)


def contact_sheet(
    frames: Sequence[Frame | None],
    labels: Sequence[str] | None = None,
    columns: int | None = None,
    cell: int = 320,
) -> Image.Image:
    """A grid in reading order. `cell` is a cell's longest side, and `None` is a blacked-out cell.

    Labels default to the frames' times. Each has a strip above its picture, so it hides nothing.
    """
    columns = check_sheet(len(frames), columns, cell)
    if labels is None:
        labels = [format_time(frame.position) if frame else "" for frame in frames]
    if len(labels) != len(frames):
        raise InputError(f"There are {len(labels)} labels for {len(frames)} frames. Give one for each.")
    sizes = [_fitted(frame, cell) for frame in frames if frame] or [(cell, cell * 9 // 16)]
    width, height = map(max, zip(*sizes, strict=True))
    font = _font_that_fits(max(labels, key=len), width, cell)
    strip = math.ceil(font.size * 1.3) if any(labels) else 0
    step_x, step_y = width + _GAP, strip + height + _GAP
    rows = math.ceil(len(frames) / columns)
    sheet = Image.new("RGB", (columns * step_x - _GAP, rows * step_y - _GAP), _GAP_COLOUR)
    for number, (frame, label) in enumerate(zip(frames, labels, strict=True)):
        tile = Image.new("RGB", (width, strip + height))
        if frame:
            picture = frame.image.resize(_fitted(frame, cell))
            tile.paste(picture, ((width - picture.width) // 2, strip + (height - picture.height) // 2))
        ImageDraw.Draw(tile).text((_GAP, strip / 2), label, "white", font, anchor="lm")
        row, column = divmod(number, columns)
        sheet.paste(tile, (column * step_x, row * step_y))
    return sheet


def check_sheet(count: int, columns: int | None, cell: int) -> int:
    """Refuse a sheet that cannot be drawn, before any frame is decoded for it. Returns its columns."""
    if count < 1 or cell < _MIN_CELL or (columns is not None and columns < 1):
        raise InputError(f"A sheet needs at least one frame, one column and cells of {_MIN_CELL} pixels.")
    columns = columns or math.isqrt(count - 1) + 1
    if columns * -(-count // columns) * cell**2 > _MAX_PIXELS:
        raise InputError(
            f"A sheet of {count} cells of {cell} pixels is too large. Use fewer or smaller cells."
        )
    return columns


def _fitted(frame: Frame, cell: int) -> tuple[int, int]:
    scale = cell / max(frame.image.size)
    return max(1, round(frame.image.width * scale)), max(1, round(frame.image.height * scale))


def _font_that_fits(label: str, width: int, cell: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.load_default(max(13, cell // 16))
    assert isinstance(font, ImageFont.FreeTypeFont)  # Pillow's wheels all have FreeType
    while font.size > _MIN_FONT and font.getlength(label) > width - 2 * _GAP:
        font = font.font_variant(size=font.size - 1)
    return font
