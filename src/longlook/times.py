"""Times as people type and read them."""

import math
import re

from longlook.errors import InputError

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_CLOCK = re.compile(rf"(?:(?:(\d+):)?(\d+):)?({_NUMBER})")
_UNITS = re.compile(rf"(?:({_NUMBER}) ?h)? ?(?:({_NUMBER}) ?m(?:in)?)? ?(?:({_NUMBER}) ?s)?")


def parse_time(time: str | float) -> float:
    """Seconds from a number, `75`, `1:15`, `01:01:15.5` or `1h5m`."""
    seconds = _read(time.strip().lower()) if isinstance(time, str) else float(time)
    if not 0 <= seconds < math.inf:
        raise InputError(f"{time!r} is not a time. Write it like 75, 1:15, 01:01:15.5 or 1h5m.")
    return seconds


def _read(text: str) -> float:
    if ":" in text:
        text = text.replace(",", ".")  # as SRT files write it; alone, 1,500 would be ambiguous
    match = text and (_CLOCK.fullmatch(text) or _UNITS.fullmatch(text))
    if not match:
        return math.nan
    hours, minutes, seconds = (float(field or 0) for field in match.groups())
    if ":" in text and (seconds >= 60 or (match[1] and minutes >= 60)):
        return math.nan
    return hours * 3600 + minutes * 60 + seconds


def format_time(seconds: float, decimals: int = 1) -> str:
    """`1:15.0` or `1:01:15.5`, which `parse_time` reads back."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
