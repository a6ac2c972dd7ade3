"""Pictures as data in a page: as they were sent if they fit its allowance, and otherwise shrunk."""

import base64
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from longlook.video.pool import on_all_cores

_SMALLEST_SIDE = 64
_REQUANTISED = 0.55  # about what is left of a picture's bytes at the lower quality alone


@dataclass(frozen=True)
class Embedded:
    address: str
    width: int
    height: int
    """Those of the original."""
    shrunk: bool = False


def embed(folder: Path, names: Iterable[str], allowance: int) -> dict[str, Embedded]:
    """By name, in about `allowance` bytes. A file that is missing or cut short is left out."""
    sizes = {name: _bytes(folder, name) for name in dict.fromkeys(names)}
    share = allowance / max(1, sum(sizes.values()))
    found = [name for name, size in sizes.items() if size]
    embedded = on_all_cores(lambda name: _embedded(folder / name, share), found)
    return {name: picture for name, picture in zip(found, embedded, strict=True) if picture}


def thumbnail(image: Image.Image, side: int) -> str:
    return _address(_encoded(image, side))


def _bytes(folder: Path, name: str) -> int:
    try:
        return (folder / name).stat().st_size
    except (OSError, ValueError):
        return 0


def _embedded(path: Path, share: float) -> Embedded | None:
    try:
        data = path.read_bytes()
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
        width, height = image.size
        if share >= 1:
            return Embedded(_address(data), width, height) if data.endswith(b"\xff\xd9") else None
        most, scale = share * len(data), min(1, math.sqrt(share / _REQUANTISED))
        image.draft("RGB", (math.ceil(width * scale), math.ceil(height * scale)))
        side = max(_SMALLEST_SIDE, max(width, height) * scale)
        while len(data := _encoded(image, int(side))) > most and side > _SMALLEST_SIDE:
            side = max(_SMALLEST_SIDE, side * min(0.9, math.sqrt(most / len(data))))
    except (OSError, Image.DecompressionBombError):
        return None
    return Embedded(_address(data), width, height, shrunk=True)


def _encoded(image: Image.Image, side: int) -> bytes:
    small, data = image.convert("RGB"), io.BytesIO()
    small.thumbnail((side, side))
    small.save(data, "JPEG", quality=72, optimize=True)
    return data.getvalue()


def _address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
