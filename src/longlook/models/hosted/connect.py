"""Build pydantic-ai's model for an endpoint, importing only the client library that it needs."""

import math
import ssl
from functools import cache

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.profiles.openai import OpenAIModelProfile

from longlook.models.hosted.endpoint import Endpoint

_NO_KEY = "none"
"""Given no key at all, the client libraries would take the provider's from the environment."""
_CONNECT_SECONDS = 10
_KEY_HEADERS = {"authorization": "Bearer {}", "x-api-key": "{}", "x-goog-api-key": "{}"}
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"),
    *("anthropic-version", "anthropic-beta"),
}


def http_client(endpoint: Endpoint, timeout: float) -> httpx2.AsyncClient:
    """It follows no redirect, and sends nothing meant for this machine through a proxy."""

    async def keep_plain_headers(request: httpx2.Request) -> None:
        # The libraries add account ids and OPENAI_CUSTOM_HEADERS from the environment, whatever the address.
        for name in request.headers.keys() - _PLAIN_HEADERS:
            del request.headers[name]
            if name in _KEY_HEADERS and endpoint.key:
                request.headers[name] = _KEY_HEADERS[name].format(endpoint.key)

    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(timeout, connect=_CONNECT_SECONDS),
        verify=_certificates(endpoint.address),
        follow_redirects=False,
        trust_env=not endpoint.on_this_machine,
        event_hooks={"request": [] if endpoint.official else [keep_plain_headers]},
    )


def connect(
    endpoint: Endpoint,
    http: httpx2.AsyncClient,
    *,
    plain_max_tokens: bool = True,
    keep_think_tags: bool = False,
) -> Model:
    """Unless `keep_think_tags`, what a reply has between <think> tags is filed as reasoning."""
    name, address, key = endpoint.model, endpoint.address, endpoint.key or _NO_KEY
    if endpoint.wire == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=address, http_client=http, max_retries=0)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))

    if endpoint.wire == "google":
        from google.genai import Client, types
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        options = types.HttpOptions(
            base_url=address,
            api_version="v1beta",
            httpx_async_client=http,
            timeout=math.ceil(1000 * (http.timeout.read or 0)),
            client_args={"verify": _certificates(address)},
            async_client_args={"verify": _certificates(address), "ssl": _certificates(address)},
        )
        google = Client(vertexai=False, api_key=key, http_options=options)
        return GoogleModel(name, provider=GoogleProvider(client=google))

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel

    client = AsyncOpenAI(api_key=key, base_url=address, http_client=http, max_retries=0)
    tags = ModelProfile(thinking_tags=("<\0>", "</\0>")) if keep_think_tags else None
    if endpoint.wire == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=tags)

    if endpoint.wire == "ollama":
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.providers.ollama import OllamaProvider

        return OllamaModel(name, provider=OllamaProvider(openai_client=client), profile=tags)

    if endpoint.wire == "compatible":
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        # Some servers silently ignore max_completion_tokens. Those that dislike max_tokens say so.
        profile = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=not plain_max_tokens,
            openai_chat_supports_multiple_system_messages=False,
            openai_supports_strict_tool_definition=False,
            supports_json_schema_output=True,
        )
        provider = OpenAICompatibleProvider("compatible", openai_client=client, profile=profile)
        return OpenAIChatModel(name, provider=provider, profile=tags)

    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if endpoint.wire == "responses" else OpenAIChatModel
    return kind(name, provider=OpenAIProvider(openai_client=client), profile=tags)


@cache
def _certificates(address: str) -> ssl.SSLContext:
    """Loading them costs more than the rest of a call. Plain HTTP needs none, so it trusts none."""
    plain = address.startswith("http://")
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else httpx2.create_ssl_context()
