"""Which address a model's name leads to, and which key may go there."""

import ipaddress
import os
import re
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from longlook import events
from longlook.errors import InputError
from longlook.settings import Settings

Wire = Literal["responses", "chat", "anthropic", "google", "openrouter", "ollama", "compatible"]


@dataclass(frozen=True)
class Provider:
    id: str
    wire: Wire
    address: str
    key_variables: tuple[str, ...]
    address_variables: tuple[str, ...]


_OPENAI = Provider(
    "openai", "responses", "https://api.openai.com/v1", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL",)
)
PROVIDERS = {
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "openai-chat": replace(_OPENAI, wire="chat"),
    "anthropic": Provider(
        "anthropic", "anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",), ("ANTHROPIC_BASE_URL",)
    ),
    "google": Provider(
        "google",
        "google",
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL",),
    ),
    "openrouter": Provider(
        "openrouter", "openrouter", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), ()
    ),
    "ollama": Provider(
        "ollama", "ollama", "http://127.0.0.1:11434/v1", (), ("OLLAMA_BASE_URL", "OLLAMA_HOST")
    ),
}
_OLLAMA_PORT = 11434
_MAKERS = {r"gpt-|o\d": "openai", "claude": "anthropic", "gemini": "google", r"[^/]+:": "ollama"}


@dataclass(frozen=True)
class Endpoint:
    provider: str | None
    wire: Wire
    model: str
    """As the server spells it."""
    address: str
    key: str | None = field(default=None, repr=False)
    key_variable: str = "LONGLOOK_API_KEY"
    official: bool = False
    """The provider's own address, which alone gets the provider's key."""

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def on_this_machine(self) -> bool:
        name = urlsplit(self.address).hostname or ""
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"

    @property
    def self_hosted(self) -> bool:
        """Any model on any server software, so what it can do has to be found out."""
        return self.wire in ("ollama", "compatible")


def find_endpoint(settings: Settings) -> Endpoint:
    typed = settings.model or ""
    prefix, _, model = typed.partition(":")
    provider = PROVIDERS.get(prefix)
    if provider and (not model or (provider.wire == "openrouter" and "/" not in model)):
        example = "MAKER/NAME" if provider.wire == "openrouter" else "NAME"
        raise InputError(f"{typed!r} is not a whole model name. Use --model {prefix}:{example}.")
    if settings.base_url:
        address = _address(settings.base_url, "--base-url")
        key = settings.api_key and _key(settings.api_key.get_secret_value(), "LONGLOOK_API_KEY")
        if provider:
            return Endpoint(
                provider.id, provider.wire, model, _versioned(address, provider.wire), key or None
            )
        wire: Wire = "ollama" if urlsplit(address).port == _OLLAMA_PORT else "compatible"
        return Endpoint(None, wire, typed, _versioned(address, wire), key or None)
    if not provider:
        raise InputError(_no_provider(typed))
    return _moved(provider, model) or _official(provider, model)


def _official(provider: Provider, model: str) -> Endpoint:
    endpoint = Endpoint(provider.id, provider.wire, model, provider.address, official=True)
    for variable in provider.key_variables:
        if key := _key(os.environ.get(variable, ""), variable):
            return replace(endpoint, key=key, key_variable=variable)
    if provider.key_variables:
        raise InputError(f"{provider.id}:{model} needs a key. Set {provider.key_variables[0]}.")
    return endpoint


def _moved(provider: Provider, model: str) -> Endpoint | None:
    """Follow a variable like OPENAI_BASE_URL with no key, since it may be meant for another tool."""
    variable = next((name for name in provider.address_variables if os.environ.get(name)), None)
    if variable is None:
        return None
    text = os.environ[variable].strip()
    if variable == "OLLAMA_HOST" and "://" not in text:  # where it listens, as HOST, HOST:PORT or :PORT
        text = re.sub(r"^(0\.0\.0\.0)?(?=:|$)", "127.0.0.1", text)
        text = f"http://{text}" if re.search(r":\d+$", text) else f"http://{text}:{_OLLAMA_PORT}"
    endpoint = Endpoint(
        provider.id, provider.wire, model, _versioned(_address(text, variable), provider.wire)
    )
    if endpoint.address == provider.address:
        return None
    if provider.key_variables and not endpoint.on_this_machine:
        raise InputError(
            f"{variable} points away from {provider.id}. Unset it, or to use that address, add "
            f"--base-url {endpoint.address} and put its key in LONGLOOK_API_KEY."
        )
    events.notice(f"Using {endpoint.address} with no key, because {variable} is set.")
    return endpoint


def _address(text: str, source: str) -> str:
    try:
        url = urlsplit(text)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    # Neither error repeats the address, which may hold a key.
    if not valid or re.search(r"[^!-~]", text):
        raise InputError(f"{source} is not a web address. Write it like http://127.0.0.1:8000/v1.")
    if "@" in url.netloc or url.query or url.fragment:
        raise InputError(f"{source} must hold no password or query. Put the key in LONGLOOK_API_KEY.")
    return text.rstrip("/")


def _versioned(address: str, wire: Wire) -> str:
    """People paste the bare host or the whole route. Each client library wants something in between."""
    if wire in ("anthropic", "google"):
        return re.sub(r"/v1(beta|/messages)?$", "", address)
    address = re.sub(r"/(chat/completions|responses)$", "", address)
    return address if urlsplit(address).path else f"{address}/v1"


def _key(text: str, variable: str) -> str:
    if re.search(r"[^!-~]", key := text.strip()):
        raise InputError(f"{variable} holds a space or a character that no key has. Set it again.")
    return key


def _no_provider(typed: str) -> str:
    prefix, _, rest = typed.partition(":")
    if rest and prefix.isalpha() and not rest[0].isdigit() and rest != "latest":
        return (
            f"Unknown provider {prefix!r}. Use local, {', '.join(PROVIDERS)}, "
            "or a plain model name with --base-url URL."
        )
    guess = next((maker for pattern, maker in _MAKERS.items() if re.match(pattern, typed)), "local")
    return (
        f"Say where {typed!r} runs: --model {guess}:{typed}, or add --base-url URL for a server of your own."
    )
