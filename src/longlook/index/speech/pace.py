"""How fast this machine transcribes, remembered from the last time that it did."""

from contextlib import suppress

from longlook import cache
from longlook.video.pool import CORES

LISTENING = 0.003
"""Seconds to decode a second of sound and find the speech in it."""
_FORMAT = 1


class Pace:
    def __init__(self, model: str | None) -> None:
        self._key = (_FORMAT, model, CORES)
        self.window = 0.4 + 1.2 / min(CORES, 4)
        """Seconds for one of Whisper's windows."""
        with suppress(FileNotFoundError, ValueError):
            self.window = float((cache.entry("pace", *self._key) / "window").read_text())

    def note(self, seconds: float, windows: int) -> None:
        weight = windows / (windows + 4)  # a lone window is slower than one of many
        self.window += weight * (seconds / windows - self.window)
        with cache.replacing(cache.entry("pace", *self._key) / "window") as partial:
            partial.write_text(str(self.window))
