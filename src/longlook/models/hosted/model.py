"""A hosted model behind the interface that embedded models have."""

import uuid
import weakref
from dataclasses import dataclass, replace

from longlook import events
from longlook.models.hosted import convert
from longlook.models.hosted.client import Client, TooManyPicturesError
from longlook.models.hosted.endpoint import Endpoint
from longlook.models.hosted.families import as_stated, family_of, is_small, limits_of
from longlook.models.hosted.fit import fit
from longlook.models.hosted.meter import Meter
from longlook.models.hosted.prices import prices_of
from longlook.models.hosted.throttle import Throttle
from longlook.models.hosted.watch import Watch
from longlook.models.messages import Reply, Request, Spend
from longlook.models.model import ModelError, PassingError
from longlook.models.textual import with_calls, with_prefill_asked
from longlook.settings import Settings

_LEAST_OUTPUT = 16
"""OpenAI refuses a lower limit."""
_FIRST_ALLOWANCE, _LAST_ALLOWANCE = 4096, 16_384
_ALLOWANCES = {"medium": 10_240, "high": _LAST_ALLOWANCE}
"""Some Claude models get these as thinking budgets, and refuse a lower limit on output."""


@dataclass(frozen=True)
class _Plan:
    """What one reply may send, fitted to the endpoint's limits."""

    request: Request
    probe: Request | None
    reasoning_tokens: int
    changes: list[str]

    def with_room(self, call: Request) -> Request:
        return replace(call, max_tokens=max(call.max_tokens + self.reasoning_tokens, _LEAST_OUTPUT))


class HostedModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        prices, family = prices_of(endpoint, settings), as_stated(family_of(endpoint.model), settings)
        limits = limits_of(endpoint, family, settings, prices.context_tokens)
        self.name = settings.model or endpoint.model
        self.limits = replace(limits, context_needed=self._context_needed)
        self.small = is_small(endpoint.model) if settings.small_model is None else settings.small_model
        self.priced = prices.rates is not None

        self._endpoint, self._settings = endpoint, settings
        self._client = Client(endpoint, settings, prices, self.limits.concurrency)
        self._meter = Meter(prices, family)
        self._watch = Watch(endpoint) if endpoint.self_hosted and settings.check_server else None
        self._one_probe = Throttle(1)
        allowance = _ALLOWANCES.get(settings.thinking or "", _FIRST_ALLOWANCE) if self._client.thinks else 0
        self._reasoning_tokens = allowance if settings.reasoning_tokens is None else settings.reasoning_tokens
        self._known_to_call_tools = not endpoint.self_hosted
        self._plans: dict[int, _Plan] = {}
        self._announced: set[str] = set()

    def worst_case(self, request: Request) -> Spend:
        # The plan is kept, so that what a parallel call learns cannot outgrow a reservation already made.
        if id(request) not in self._plans:
            weakref.finalize(request, self._plans.pop, id(request), None)
        plan = self._plans[id(request)] = self._plan(request)
        calls = [plan.with_room(call) for call in (plan.request, plan.probe) if call]
        return sum(map(self._meter.most, calls), Spend())

    async def reply(self, request: Request) -> Reply:
        plan = self._plans.get(id(request)) or self._plan(request)
        self._announce(plan.changes)
        native_tools = self._client.native_tools
        reply = await self._call(plan, plan.request)
        if self._watch and reply.ending != "refused":
            reply = await self._watched(self._watch, plan, reply)
        if request.tools and reply.ending == "finished":
            return self._with_calls(reply, native_tools and self._client.native_tools)
        return reply

    def _context_needed(self, request: Request) -> int:
        """A probe is a call of its own, so it takes none of this one's context."""
        plan = self._plans.get(id(request)) or self._plan(request)
        return self._meter.context_needed(plan.with_room(plan.request))

    def _plan(self, request: Request) -> _Plan:
        fitted, changes = fit(with_prefill_asked(request), self.limits)
        probe = self._watch.possible_probe(fitted) if self._watch else None
        return _Plan(fitted, probe, self._reasoning_tokens, changes)

    def _announce(self, changes: list[str]) -> None:
        """The trace records every change, and the user hears of each kind once."""
        for change in changes:
            events.emit("fitted", text=change)
            if change not in self._announced:
                self._announced.add(change)
                events.notice(change)

    async def _call(self, plan: _Plan, request: Request) -> Reply:
        sent = plan.with_room(request)
        try:
            response = await self._client.send(sent)
        except TooManyPicturesError as error:
            self.limits = replace(self.limits, max_pictures=error.limit)
            raise
        spend = self._meter.spend(sent, response)
        reasoned = bool(response.thinking or response.usage.output_reasoning_tokens)
        if self._endpoint.self_hosted:
            response = convert.untangled(response)
        reply = convert.to_reply(response, request.stop, spend)
        text = reply.message.text
        crowded_out = reply.ending == "cut_off" and reasoned and len(text) < request.max_tokens
        may_grow = self._settings.reasoning_tokens is None and plan.reasoning_tokens < _LAST_ALLOWANCE
        if crowded_out and may_grow:
            doubled = max(2 * plan.reasoning_tokens, _FIRST_ALLOWANCE, self._reasoning_tokens)
            self._reasoning_tokens = min(doubled, _LAST_ALLOWANCE)
            raise PassingError(f"{self.name} needs more room to reason", spend=spend, wait=0)
        if reply.ending == "finished" and not (text.strip() or reply.message.calls):
            raise PassingError(f"{self.name} sent an empty reply", spend=spend)
        return replace(reply, counted=response.usage.input_tokens > 0)

    async def _watched(self, watch: Watch, plan: _Plan, reply: Reply) -> Reply:
        context = self._settings.context_tokens
        if reply.counted and (loaded := await self._client.ollama_context()):
            context = loaded
            self.limits = replace(self.limits, context_tokens=loaded, context_assumed=False)
        problem, spend = None, reply.spend
        async with self._one_probe.slot():  # parallel calls wait here, and then need no probe of their own
            if plan.probe and watch.has_doubts(plan.request, reply, context):
                answer = await self._probe(plan, plan.probe, spend)
                spend += answer.spend
                problem = watch.learn(plan.probe, answer, reply)
        if problem := problem or watch.overflow(plan.request, reply, context):
            raise ModelError(problem, spend=spend)
        if reply.counted:
            self._meter.tighten(plan.request, reply.spend.input_tokens)
        return replace(reply, spend=spend)

    async def _probe(self, plan: _Plan, probe: Request, spent: Spend) -> Reply:
        """If it fails, its error carries what the whole attempt has spent."""
        try:
            answer = await self._call(plan, probe)
        except ModelError as error:
            error.spend = spent + (error.spend or self._meter.most(plan.with_room(probe)))
            raise
        if answer.ending == "refused" or not answer.message.text:
            raise PassingError(f"{self.name} did not answer a test picture", spend=spent + answer.spend)
        return answer

    def _with_calls(self, reply: Reply, sent_natively: bool) -> Reply:
        if reply.message.calls:
            self._known_to_call_tools = True
            return reply
        message = with_calls(reply.message)
        if sent_natively and not self._known_to_call_tools:  # some servers drop tools without a word
            self._client.give_up("tools")
            if not message.calls:
                raise PassingError(f"{self.name} ignored its tools", spend=reply.spend, wait=0)
        calls = [replace(call, id=uuid.uuid4().hex) for call in message.calls]
        return replace(reply, message=replace(message, calls=calls))
