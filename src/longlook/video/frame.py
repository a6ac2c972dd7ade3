"""One picture of a video, with the time at which it really appears."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from PIL.Image import Image


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds from the start of the file `video`, on the player's clock."""
    image: Image = field(repr=False)
    """RGB, upright, with square pixels."""
    video: Path
    position: float
    """Seconds on the joined timeline of a folder. For a single file it equals `time`."""
    clock: datetime | None = None
    """The wall time, where the recording states it."""


def distinct(frames: Iterable[Frame]) -> list[Frame]:
    """In time order, each once. Nearby times often fall on the same frame."""
    return sorted({frame.position: frame for frame in frames}.values(), key=lambda frame: frame.position)
