"""What a run may spend, and the ledger that keeps it there even when calls run in parallel."""

import asyncio
import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from weakref import WeakSet

from longlook.errors import InputError
from longlook.models import Model, Picture, Spend

_EXPLORING = 0.75  # of the time; the rest is for the final answer


@dataclass(frozen=True)
class Budget:
    frames: int
    tokens: int
    seconds: float = 4 * 3600
    cost: float | None = None
    """In US dollars. Without it, `tokens` is what bounds the cost."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            limit = getattr(self, name)
            if limit is not None and not 0 <= limit < math.inf:
                raise InputError(f"--max-{name} cannot be {limit}. Give a number from zero up.")

    def check_keepable(self, model: Model) -> None:
        if self.cost is not None and not model.priced:
            raise InputError(
                f"The price of {model.name} is unknown, so --max-cost cannot be kept. Use --max-tokens, "
                "or set LONGLOOK_INPUT_PRICE and LONGLOOK_OUTPUT_PRICE in dollars per million tokens."
            )


class OutOfBudget(Exception):
    """The call was not made. A strategy catches this and answers from what it has."""


class Ledger:
    def __init__(self, budget: Budget, hurry: threading.Event | None = None) -> None:
        self.budget = budget
        self.hurry = hurry or threading.Event()
        """Once set, there is time for a final answer only."""
        self.frames = 0
        self.counted: WeakSet[Picture] = WeakSet()
        """The looks whose frames are in `frames`."""
        self.spent = Spend()
        self.held_back = Spend()
        self.held_frames = 0
        """These two are what only the final answer may spend."""
        self.exhausted: str | None = None
        """The limit that first cut the run short."""
        self._started = time.monotonic()
        self._reserved: list[Spend] = []
        self._released = asyncio.Event()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def seconds_left(self, final: bool = False) -> float:
        if self.hurry.is_set() and not final:
            return 0
        return self.budget.seconds * (1 if final else _EXPLORING) - self.seconds

    def exceeded(self, pictures: Sequence[Picture], worst: Spend, final: bool) -> str | None:
        """The limit that a call would pass, on top of what is already spent."""
        total = self.spent + worst + (Spend() if final else self.held_back)
        new = self._new_frames(pictures)
        passed = {
            "frames": new and self.frames + new + (0 if final else self.held_frames) > self.budget.frames,
            "tokens": total.tokens > self.budget.tokens,
            "cost": self.budget.cost is not None and total.cost_usd > self.budget.cost,
            "seconds": self.seconds_left(final) <= 0,
        }
        return next((limit for limit, over in passed.items() if over), None)

    def refuse(self, limit: str) -> OutOfBudget:
        if limit == "seconds" and self.hurry.is_set():
            limit = "interrupt"
        self.exhausted = self.exhausted or limit
        return OutOfBudget(limit)

    async def wait_for_room(self, pictures: Sequence[Picture], worst: Spend, final: bool) -> None:
        """Calls in flight mostly spend less than they reserved, so wait for them before refusing."""
        while self.exceeded(pictures, sum(self._reserved, worst), final):
            if limit := self.exceeded(pictures, worst, final):
                raise self.refuse(limit)
            self._released.clear()
            await self._released.wait()

    @contextmanager
    def reserve(self, pictures: Sequence[Picture], worst: Spend) -> Iterator[None]:
        """Enter straight after `wait_for_room`, and add the true cost to `spent` before leaving."""
        self.frames += self._new_frames(pictures)
        self.counted.update(pictures)
        self._reserved.append(worst)
        try:
            yield
        finally:
            self._reserved.remove(worst)
            self._released.set()

    def _new_frames(self, pictures: Sequence[Picture]) -> int:
        return sum(len(picture.frames) for picture in set(pictures) if picture not in self.counted)
