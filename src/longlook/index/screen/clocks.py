"""Clocks and counters, which change all the time and are not worth reading again."""

import math
import re
from collections import deque
from typing import NamedTuple

from longlook.index.screen.ink import Rect

_TIME = re.compile(r"(\d{1,2})[:：](\d\d)(?:[:：](\d\d))?")
_RESTLESS = 4  # readings in one place that differ only in their digits...
_RESTLESS_SECONDS = 6.0  # ...within this long make a counter
_COUNTER_REST = 60.0  # seconds until a counter is read again, since it may have been someone typing


class _Seen(NamedTuple):
    time: float
    text: str
    rect: Rect


def tells_time(text: str) -> bool:
    return bool(_TIME.search(text))


class Clocks:
    def __init__(self) -> None:
        self._recent: deque[_Seen] = deque(maxlen=200)
        self._until: dict[Rect, float] = {}

    def places(self, time: float) -> list[Rect]:
        self._until = {rect: until for rect, until in self._until.items() if time < until}
        return list(self._until)

    def holds(self, text: str, rect: Rect) -> bool:
        """Whether a line is the face of a known clock."""
        faces = (place for place, until in self._until.items() if until == math.inf)
        return tells_time(text) and any(rect.meets(face) for face in faces)

    def notice(self, time: float, text: str, rect: Rect) -> None:
        """Take note of a line that was just read."""
        if not any(character.isdigit() for character in text):
            return
        now, place = _Seen(time, text, rect), rect.grown(rect.height, 2)
        earlier = [seen for seen in self._recent if seen.rect.meets(rect) and seen.text != text]
        lately = [seen for seen in earlier if abs(seen.time - time) < _RESTLESS_SECONDS]
        if earlier and _kept_time(earlier[-1], now):
            self._until[place] = math.inf
        elif sum(_wording(seen.text) == _wording(text) for seen in lately) >= _RESTLESS - 1:
            self._until.setdefault(place, time + _COUNTER_REST)
        self._recent.append(now)


def _kept_time(old: _Seen, new: _Seen) -> bool:
    """Whether the time shown moved as far as the video did, in seconds or in minutes."""
    faces = [_TIME.findall(seen.text) for seen in (old, new)]
    elapsed = abs(new.time - old.time)
    for before, after in zip(*faces, strict=False):
        moved = abs(_count(after) - _count(before))
        if moved and (abs(moved - elapsed) <= 1.5 or (moved == 1 and elapsed <= 75)):
            return True
    return False


def _count(fields: tuple[str, ...]) -> int:
    return sum(int(field) * 60**place for place, field in enumerate(filter(None, reversed(fields))))


def _wording(text: str) -> str:
    return "".join(filter(str.isalpha, text))
