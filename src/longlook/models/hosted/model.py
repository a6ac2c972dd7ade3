"""A hosted model behind the interface that embedded models have."""

import uuid
import weakref
from dataclasses import dataclass, replace

from pydantic_ai.messages import ModelResponse

from longlook import events
from longlook.models.hosted import convert, tokens
from longlook.models.hosted.client import Client, TooManyPicturesError
from longlook.models.hosted.endpoint import Endpoint
from longlook.models.hosted.families import family_of, is_small, limits_of
from longlook.models.hosted.fit import fit
from longlook.models.hosted.prices import prices_of
from longlook.models.hosted.throttle import Throttle
from longlook.models.hosted.watch import Watch
from longlook.models.messages import Reply, Request, Spend
from longlook.models.model import ModelError, PassingError
from longlook.models.textual import with_calls
from longlook.settings import Settings

_FIRST_ALLOWANCE, _LAST_ALLOWANCE = 4096, 16_384
_ALLOWANCES = {"medium": 10_240, "high": _LAST_ALLOWANCE}
"""Some Claude models are given these as thinking budgets, and refuse a lower limit on output."""


@dataclass(frozen=True)
class _Plan:
    request: Request
    """Fitted to the endpoint's limits."""
    changes: list[str]
    reasoning_tokens: int
    probe: Request | None


class HostedModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint, self._settings = endpoint, settings
        self._prices = prices_of(endpoint, settings)
        self.name = settings.model or endpoint.model
        self.limits = limits_of(endpoint, settings, self._prices.context_tokens)
        self.small = is_small(endpoint.model) if settings.small_model is None else settings.small_model
        self.priced = self._prices.rates is not None
        self._client = Client(endpoint, settings, self._prices, self.limits.concurrency)
        self._watch = Watch(endpoint) if endpoint.self_hosted and settings.check_server else None
        self._one_probe = Throttle(1)
        allowance = _ALLOWANCES.get(settings.thinking or "", _FIRST_ALLOWANCE) if self._client.thinks else 0
        self._reasoning_tokens = allowance if settings.reasoning_tokens is None else settings.reasoning_tokens
        # What open models that tile a picture reach. Where money is at stake, the worst of them.
        self._tiled_tokens = 3400 if self._prices.paid else 1200
        self._has_called_tools = not endpoint.self_hosted
        self._plans: dict[int, _Plan] = {}
        self._announced: set[str] = set()

    def worst_case(self, request: Request) -> Spend:
        # The plan is kept, so that what a parallel call learns cannot raise a reservation already made.
        if id(request) not in self._plans:
            weakref.finalize(request, self._plans.pop, id(request), None)
        plan = self._plans[id(request)] = self._plan(request)
        calls = [plan.request, plan.probe] if plan.probe else [plan.request]
        return sum((self._most(call, plan.reasoning_tokens) for call in calls), Spend())

    async def reply(self, request: Request) -> Reply:
        plan = self._plans.get(id(request)) or self._plan(request)
        for change in plan.changes:
            events.emit("fitted", text=change)
            if change not in self._announced:
                self._announced.add(change)
                events.notice(change)
        native_tools = self._client.native_tools
        reply = await self._call(plan.request, plan.reasoning_tokens)
        if self._watch and reply.ending != "refused":
            reply = await self._watched(self._watch, plan, reply)
        if request.tools and reply.ending == "finished":
            return self._with_calls(reply, native_tools and self._client.native_tools)
        return reply

    def _plan(self, request: Request) -> _Plan:
        fitted, changes = fit(request, self.limits)
        probe = self._watch.possible_probe(fitted) if self._watch else None
        return _Plan(fitted, changes, self._reasoning_tokens, probe)

    async def _call(self, request: Request, reasoning_tokens: int) -> Reply:
        try:
            response = await self._client.send(request, request.max_tokens + reasoning_tokens)
        except TooManyPicturesError as error:
            self.limits = replace(self.limits, max_pictures=error.limit)
            raise
        reasoned = bool(response.thinking or response.usage.output_reasoning_tokens)
        spend = self._spend(request, response, reasoning_tokens)
        if self._endpoint.self_hosted:
            response = convert.untangled(response)
        reply = replace(
            convert.to_reply(response, request.stop, spend), counted=response.usage.input_tokens > 0
        )
        text = reply.message.text
        crowded_out = reply.ending == "cut_off" and reasoned and len(text) < request.max_tokens
        if crowded_out and self._settings.reasoning_tokens is None and reasoning_tokens < _LAST_ALLOWANCE:
            raised = min(max(2 * reasoning_tokens, _FIRST_ALLOWANCE), _LAST_ALLOWANCE)
            self._reasoning_tokens = max(self._reasoning_tokens, raised)
            raise PassingError(f"{self.name} needs more room to reason", spend=spend, wait=0)
        if reply.ending == "finished" and not (text.strip() or reply.message.calls):
            raise PassingError(f"{self.name} sent an empty reply", spend=spend)
        return reply

    async def _watched(self, watch: Watch, plan: _Plan, reply: Reply) -> Reply:
        context = self._settings.context_tokens
        if self._endpoint.wire == "ollama" and (loaded := await self._client.ollama_context()):
            context = loaded
            self.limits = replace(self.limits, context_tokens=loaded, context_assumed=False)
        problem, spend = None, reply.spend
        async with self._one_probe.slot():
            if (
                plan.probe
                and watch.possible_probe(plan.request)
                and watch.has_doubts(plan.request, reply, context)
            ):
                try:
                    answer = await self._call(plan.probe, plan.reasoning_tokens)
                except ModelError as error:
                    error.spend = spend + (error.spend or self._most(plan.probe, plan.reasoning_tokens))
                    raise
                spend += answer.spend
                if answer.ending == "refused" or not answer.message.text:
                    raise PassingError(f"{self.name} did not answer a test picture", spend=spend)
                problem = watch.learn(plan.probe, answer, reply)
        if problem := problem or watch.overflow(plan.request, reply, context):
            raise ModelError(problem, spend=spend)
        return replace(reply, spend=spend)

    def _with_calls(self, reply: Reply, sent_natively: bool) -> Reply:
        if reply.message.calls:
            self._has_called_tools = True
            return reply
        message = with_calls(reply.message)
        if sent_natively and not self._has_called_tools:  # some servers drop the tools without a word
            self._client.give_up("tools")
            if not message.calls:
                raise PassingError(f"{self.name} ignored its tools", spend=reply.spend, wait=0)
        calls = [
            replace(call, id=uuid.uuid4().hex) for call in message.calls
        ]  # they may be sent back natively
        return replace(reply, message=replace(message, calls=calls))

    def _spend(self, request: Request, response: ModelResponse, reasoning_tokens: int) -> Spend:
        usage = response.usage
        written = [
            response.text,
            response.thinking,
            *(call.args_as_json_str() for call in response.tool_calls),
        ]
        likely_output = max(1, tokens.likely_tokens(" ".join(filter(None, written))))
        input_tokens = usage.input_tokens or tokens.likely_input_tokens(request)
        output_tokens = usage.output_tokens or min(likely_output, request.max_tokens + reasoning_tokens)
        most = self._most(request, reasoning_tokens)
        if not usage.input_tokens:  # a low guess would let the real bill pass the budget
            return Spend(min(input_tokens, most.input_tokens), 0, output_tokens, most.cost_usd)
        if input_tokens > most.input_tokens and request.pictures:
            self._tiled_tokens += (input_tokens - most.input_tokens) // len(request.pictures) + 100
        cost = (response.provider_details or {}).get("cost") or self._prices.cost(
            input_tokens, output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        )
        return Spend(input_tokens, usage.cache_read_tokens, output_tokens, float(cost))

    def _most(self, request: Request, reasoning_tokens: int) -> Spend:
        input_tokens = tokens.most_input_tokens(request, self._picture_tokens) + convert.replayed_tokens(
            request
        )
        output_tokens = request.max_tokens + reasoning_tokens
        return Spend(input_tokens, 0, output_tokens, self._prices.most(input_tokens, output_tokens))

    def _picture_tokens(self, width: int, height: int) -> int:
        if self._settings.picture_tokens:
            return self._settings.picture_tokens
        if known := family_of(self._endpoint.model).tokens:
            return known(width, height)
        return max(tokens.usual_picture_tokens(width, height), self._tiled_tokens)
