"""Bounds far above real footage. A file beyond them is most likely damaged, and would exhaust the memory."""

from pathlib import Path

from longlook.errors import InputError

MAX_HOURS = 1000
MAX_MEGAPIXELS = 80


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise InputError(
            f"{path} is {width} x {height}, over {MAX_MEGAPIXELS} megapixels. Scale it down first."
        )


def check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(
            f"{path} lasts {seconds / 3600:,.0f} hours by its own times, and the limit is {MAX_HOURS:,}. "
            "Split it, or convert it if those times are wrong."
        )
