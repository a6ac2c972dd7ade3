"""The one way to a model: every call is budgeted, retried, counted and traced here."""

import asyncio
import random
from collections import defaultdict
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path

from longlook import events
from longlook.models import Model, ModelError, PassingError, Reply, Request, Spend
from longlook.run.answer import Usage
from longlook.run.budget import Ledger
from longlook.run.trace import Trace
from longlook.video.pool import on_all_cores

ATTEMPTS = 6
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 600


class Gate:
    def __init__(self, ledger: Ledger, trace: Trace) -> None:
        self.shown: dict[tuple[Path, float], float] = {}
        """The position of each frame that a model has replied to, by its file and time."""
        self.told: set[str] = set()
        """The text of each message that a model has replied to."""
        self._ledger, self._trace = ledger, trace
        self._calls: list[tuple[str, Spend]] = []
        self._priced = self._counted = True

    def admit(self, model: Model) -> None:
        self._ledger.budget.check_keepable(model)
        self._priced &= model.priced

    async def call(self, model: Model, request: Request, role: str, final: bool) -> Reply:
        self.admit(model)
        await asyncio.to_thread(on_all_cores, attrgetter("jpeg"), request.pictures)
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._attempt(model, request, role, final)
            except PassingError as error:
                pause = max(error.wait or 0, FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.5, 1))
                if attempt == ATTEMPTS or pause > _LONGEST_PAUSE:
                    raise ModelError(f"Gave up on {model.name} after {attempt} tries. {error}") from error
                if pause >= self._ledger.seconds_left(final):
                    raise self._ledger.refuse("seconds") from error
                events.emit("retry", role=role, reason=str(error), pause=pause)
            await asyncio.sleep(pause)

    async def _attempt(self, model: Model, request: Request, role: str, final: bool) -> Reply:
        ledger = self._ledger
        spend = worst = await asyncio.to_thread(model.worst_case, request)
        await ledger.wait_for_room(request.pictures, worst, final)
        with ledger.reserve(request.pictures, worst):
            call = self._trace.request(model.name, role, request)
            try:
                async with asyncio.timeout(ledger.seconds_left(final)):
                    reply = await model.reply(request)
                spend = reply.spend
            except ModelError as error:
                spend = error.spend or worst
                raise
            except TimeoutError:
                raise ledger.refuse("seconds") from None
            finally:  # an attempt that ended in any other way may have been billed in full
                ledger.spent += spend
                self._calls.append((role, spend))
                events.emit("spend", call=call, **asdict(spend))
        self._counted &= reply.counted
        self.shown |= {(f.video, f.time): f.position for picture in request.pictures for f in picture.frames}
        self.told.update(message.text for message in request.messages if message.role != "assistant")
        self._trace.reply(call, reply)
        return reply

    def usage(self) -> Usage:
        by_role: dict[str, Spend] = defaultdict(Spend)
        for role, spend in self._calls:
            by_role[role] += spend
        spent = self._ledger.spent
        return Usage(
            frames=self._ledger.frames,
            model_calls=len(self._calls),
            input_tokens=spent.input_tokens,
            cached_tokens=spent.cached_tokens,
            output_tokens=spent.output_tokens,
            peak_tokens=max((spend.tokens for _, spend in self._calls), default=0),
            cost_usd=spent.cost_usd if self._priced else None,
            seconds=self._ledger.seconds,
            estimated=not self._counted,
            by_role=dict(by_role),
        )
