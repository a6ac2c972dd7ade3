"""The one picture that a result may hold."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PIL import ImageOps
from PIL.Image import Image

from longlook import looking
from longlook.mcp.results import stamp
from longlook.video import Frame
from longlook.video.pool import CORES, foreground

SIDE = 1568  # hosts shrink or refuse a larger picture
MAX_JPEG_BYTES = 700_000  # in base64 and with the text, this stays under Claude Desktop's 1 MiB

_drawing = threading.Semaphore(min(4, CORES + 1))  # more at once would take more memory, and no less time


@contextmanager
def drawing() -> Iterator[None]:
    """Wait for a turn to decode, which then goes ahead of any indexing."""
    with _drawing, foreground():
        yield


def pictured(shown: Sequence[Frame], labels: Sequence[str] | None = None) -> bytes:
    """One frame has no label, so that a box on the picture is a box on the frame."""
    if len(shown) == 1:
        image = shown[0].image
        return jpeg(ImageOps.contain(image, (SIDE, SIDE)) if max(image.size) > SIDE else image)
    return jpeg(looking.side_by_side(shown, SIDE, labels or list(map(label, shown))).image)


def side_for(count: int) -> int:
    """The longest side that each of so many frames can need on one picture."""
    return SIDE if count <= 6 else SIDE // 2


def label(frame: Frame) -> str:
    return stamp(frame.position)


def jpeg(image: Image) -> bytes:
    """Only a picture that is mostly noise needs a second try."""
    for quality in (85, 60, 35, 15, 5):
        data = io.BytesIO()
        image.save(data, "JPEG", quality=quality)
        if data.tell() <= MAX_JPEG_BYTES:
            break
    return data.getvalue()
