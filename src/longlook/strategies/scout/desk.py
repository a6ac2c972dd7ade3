"""What a planner has been shown. It cites frames and lines by id, so code keeps the times."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from longlook import looking
from longlook.errors import InputError
from longlook.models import Part, Picture
from longlook.run import Quote, Run
from longlook.spans import Span
from longlook.strategies.scout.patience import Patience
from longlook.strategies.scout.settings import Settings
from longlook.times import format_time
from longlook.video import Frame

_SHEET_SIDE = 1536


@dataclass
class Desk:
    run: Run
    settings: Settings
    patience: Patience
    _items: dict[str, Frame | Quote] = field(default_factory=dict)
    _ids: dict[float | Quote, str] = field(default_factory=dict)
    _frames: int = 0

    @property
    def side(self) -> int:
        """Of a sheet or a crop, as the model will see it."""
        return self.run.model.limits.seen_size(_SHEET_SIDE, _SHEET_SIDE)[0]

    @property
    def frames_left(self) -> int:
        return self.run.ledger.budget.frames - self._frames

    def allow(self, frames: int) -> int:
        """As many of these as the budget still has."""
        if not self.frames_left:
            raise self.run.ledger.refuse("frames")
        return min(frames, self.frames_left)

    def span(self, start: float | None, end: float | None) -> Span:
        """Within the part that the question is about."""
        run = self.run
        first, last = max(run.start, start or 0), run.end if end is None else min(run.end, end)
        if first > last:
            raise InputError(
                f"Keep from {format_time(run.start)} to {format_time(run.end)}, start before end."
            )
        return first, last

    def sheet(self, frames: Sequence[Frame]) -> list[Part]:
        """The ids are repeated as text, since print on a picture can be misread."""
        labels = [f"{self._add(frame)} {format_time(frame.position, 2)}" for frame in frames]
        return [f"In reading order: {', '.join(labels)}\n", looking.side_by_side(frames, self.side, labels)]

    def pictures(self, frames: Sequence[Frame]) -> list[Part]:
        parts: list[Part] = []
        for frame in frames:
            file = f" ({frame.video.name}, {format_time(frame.time, 2)})" * (len(self.run.video.files) > 1)
            parts += [f"\n{self._add(frame)} {format_time(frame.position, 2)}{file}:"]
            parts += [Picture(frame.image, [frame])]
        return parts

    def line(self, quote: Quote) -> str:
        return f"{self.id_of(quote) or self._add(quote)} [{format_time(quote.position, 0)}] {quote.text}"

    def id_of(self, item: Frame | Quote) -> str | None:
        """The latest id of a frame at that time, or of those words."""
        return self._ids.get(_key(item))

    def cited(self, id: str) -> Frame | Quote:
        item = self._items.get(id.strip().upper())
        if item is None or not self.run.was_shown(item):
            raise ValueError(f"You were not shown {id!r}. Cite ids such as F3 or L12, each by itself.")
        return item

    def _add(self, item: Frame | Quote) -> str:
        self._frames += isinstance(item, Frame)
        id = f"F{self._frames}" if isinstance(item, Frame) else f"L{len(self._items) - self._frames + 1}"
        self._items[id], self._ids[_key(item)] = item, id
        return id


def _key(item: Frame | Quote) -> float | Quote:
    return item.position if isinstance(item, Frame) else item
