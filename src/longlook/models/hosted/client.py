"""One call over HTTP, leaving out whatever this endpoint has shown that it refuses."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import DeprecatedModelWarning, ModelRateLimitError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.profiles import ModelDeprecation
from pydantic_ai.settings import ModelSettings

from longlook import events
from longlook.models.hosted import convert, failures
from longlook.models.hosted.connect import connect, http_client
from longlook.models.hosted.endpoint import Endpoint
from longlook.models.hosted.prices import Prices
from longlook.models.hosted.throttle import shared_throttle
from longlook.models.messages import Request, Spend
from longlook.models.model import PassingError
from longlook.models.textual import as_text
from longlook.settings import Settings

# Each optional feature of a request, and the words by which a server objects to it.
_FEATURES = {
    "temperature": r"temperature",
    "max_tokens": r"max_completion_tokens",
    "reasoning_effort": r"reasoning.effort|think",
    "tools": r"tool|function",
    "schema": r"response.format|schema|grammar|structured|native_output|output_config|text\.format",
}


class TooManyPicturesError(PassingError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"The server takes {limit} pictures in a request", spend=Spend(), wait=0)
        self.limit = limit


class Client:
    def __init__(self, endpoint: Endpoint, settings: Settings, prices: Prices, concurrency: int) -> None:
        self._endpoint, self._prices = endpoint, prices
        self._timeout = settings.timeout_seconds or (1800 if endpoint.self_hosted else 600)
        self._throttle = shared_throttle(endpoint.address, endpoint.model, concurrency)
        self._answered, self._may_be_ollama = False, True
        self._profile = connect(endpoint, http_client(endpoint, self._timeout)).profile
        _mention_retirement(endpoint.model, self._profile.get("deprecation"))
        # Ollama switches thinking on unasked, which fills its short context and often empties the reply.
        self._thinking = settings.thinking or ("off" if endpoint.wire == "ollama" else None)
        by_default = self._profile.get("thinking_enabled_by_default", False) and not endpoint.self_hosted
        self.thinks = self._profile.get("thinking_always_enabled", False) or (
            by_default if self._thinking is None else self._thinking != "off"
        )
        self._refused = set() if settings.native_tools else {"tools"}
        if not self._profile.get("supports_json_schema_output"):
            self._refused.add("schema")
        fixed = endpoint.wire == "anthropic" or self._profile.get("google_ignores_sampling_params")
        if fixed or (self.thinks and not endpoint.self_hosted):
            self._refused.add("temperature")

    @property
    def native_tools(self) -> bool:
        return "tools" not in self._refused

    def give_up(self, feature: str) -> None:
        if feature == "tools" and self.native_tools:
            events.notice(f"{self._endpoint.model} does not call tools here, so it is asked for JSON text.")
        self._refused.add(feature)

    async def send(self, request: Request) -> ModelResponse:
        """A request that is turned down costs nothing, so it goes again without the feature at fault."""
        async with self._throttle.slot():
            while True:
                refused = set(self._refused)
                sent = self._plainest(request)
                try:
                    response = await self._post(sent)
                except Exception as error:  # a malformed reply can break a client library in any way
                    failure = self._failure(error, sent, refused)
                else:
                    self._answered = True
                    return response
                if failure:
                    raise failure  # out here it keeps no link to the library's error, which holds the key

    async def ollama_context(self) -> int | None:
        """The context that Ollama gave the loaded model. Other servers are asked once, in case."""
        if not self._may_be_ollama:
            return None
        names = (self._endpoint.model, f"{self._endpoint.model}:latest")
        async with http_client(self._endpoint, 5) as http:
            with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
                listing = await http.get(f"{self._endpoint.address.removesuffix('/v1')}/api/ps")
                loaded = [model for model in listing.json()["models"] if model["name"] in names]
                return int(loaded[0]["context_length"])
        self._may_be_ollama = self._endpoint.wire == "ollama"
        return None

    def _plainest(self, request: Request) -> Request:
        if request.tools and self.native_tools:
            return request
        request = as_text(request)  # many servers enforce a schema without showing it to the model
        return replace(request, schema=None) if "schema" in self._refused else request

    async def _post(self, request: Request) -> ModelResponse:
        # A client for each call, because its connections would belong to one event loop.
        async with http_client(self._endpoint, self._timeout) as http:
            return await model_request(
                connect(
                    self._endpoint,
                    http,
                    plain_max_tokens="max_tokens" not in self._refused,
                    keep_think_tags=any(m.role == "system" and "<think>" in m.text for m in request.messages),
                ),
                convert.to_messages(request.messages),
                model_settings=self._settings(request),
                model_request_parameters=convert.to_parameters(request),
                instrument=False,
            )

    def _settings(self, request: Request) -> ModelSettings:
        settings: dict[str, Any] = {"max_tokens": request.max_tokens}
        if "temperature" not in self._refused:
            settings["temperature"] = request.temperature
        if self._thinking and not self._endpoint.self_hosted:
            settings["thinking"] = self._thinking != "off" and self._thinking
        elif self._thinking and "reasoning_effort" not in self._refused:
            settings["openai_reasoning_effort"] = self._thinking.replace("off", "none")
        if self._profile.get("supports_cache"):  # a write costs extra, so a lone question is not cached
            continues = bool(request.tools) or any(each.role == "assistant" for each in request.messages)
            settings["cache"] = {"messages": continues}
        if self._endpoint.provider == "openai":
            settings["openai_store"] = False
        if self._endpoint.wire == "openrouter" and self._prices.paid:
            dearest = {"prompt": self._prices.most(1, 0) * 1e6, "completion": self._prices.most(0, 1) * 1e6}
            settings["openrouter_provider"] = {"max_price": dearest}
        return cast(ModelSettings, settings)

    def _failure(self, error: Exception, sent: Request, refused: set[str]) -> Exception | None:
        """The error to raise, or None after giving up a feature."""
        objection = failures.objection(error, self._endpoint)
        if (limit := failures.picture_limit(objection)) and limit < len(sent.pictures):
            return TooManyPicturesError(limit)
        unused = {"tools": not sent.tools, "schema": not sent.schema, "reasoning_effort": not self._thinking}
        for feature, words in _FEATURES.items():
            if (
                feature not in refused
                and not unused.get(feature)
                and re.search(words, objection, re.IGNORECASE)
            ):
                self.give_up(feature)
                return None
        failure = failures.explain(error, self._endpoint, answered_before=self._answered)
        if isinstance(failure, PassingError) and (failure.wait or isinstance(error, ModelRateLimitError)):
            self._throttle.pause(1 if failure.wait is None else failure.wait)
        return failure


def _mention_retirement(model: str, deprecation: ModelDeprecation | None) -> None:
    """In one line, in place of the library's warning."""
    if deprecation:
        warnings.filterwarnings("ignore", f".*{re.escape(model)}'", DeprecatedModelWarning)
        events.notice(
            f"{model} is retired or soon will be. Use {deprecation.replacement or 'a newer model'}."
        )
