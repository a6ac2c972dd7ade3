"""The user's settings: flags first, then `LONGLOOK_*` variables, then the config file."""

import difflib
import os
import tomllib
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from longlook.cache import replacing
from longlook.errors import InputError
from longlook.paths import config_file


class EndpointSettings(BaseModel):
    """What describes one model at one address. None leaves the choice to longlook."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True, hide_input_in_errors=True
    )

    model: str | None = None
    base_url: str | None = None
    api_key: SecretStr | None = None

    max_pictures: PositiveInt | None = None
    picture_side: Annotated[int, Field(ge=64)] | None = None
    picture_pixels: Annotated[int, Field(ge=64 * 64)] | None = None
    picture_tokens: PositiveInt | None = None
    context_tokens: PositiveInt | None = None
    payload_mb: PositiveFloat | None = None
    concurrency: PositiveInt | None = None
    timeout_seconds: PositiveFloat | None = None

    input_price: NonNegativeFloat | None = None
    cached_price: NonNegativeFloat | None = None
    output_price: NonNegativeFloat | None = None

    thinking: Literal["off", "low", "medium", "high"] | None = None
    reasoning_tokens: NonNegativeInt | None = None
    native_tools: bool = True
    small_model: bool | None = None
    check_server: bool = True


class Settings(EndpointSettings):
    cache_gb: PositiveFloat = 20
    speech_model: str | None = None
    language: str | None = None


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    variables = {name: os.environ.get(f"LONGLOOK_{name.upper()}") for name in Settings.model_fields}
    layers = [
        _checked(tomllib.loads(_config_text()), str(config_file())),
        _checked(variables, "the LONGLOOK_* variables"),
        _checked(flags, "the options given"),
    ]
    chosen: dict[str, Any] = {}
    for layer in reversed(layers):
        chosen = (_general(layer) if _another_endpoint(layer, chosen) else layer) | chosen
    settings = Settings(**chosen)
    if flags.get("base_url") and (settings.model or "local:").startswith("local:"):
        raise InputError("--base-url needs the name that the server knows the model by. Add --model NAME.")
    return settings


def save_default(settings: Settings) -> None:
    """Make this model the default, with the settings that describe it but never its key."""
    import tomlkit

    document = tomlkit.parse(_config_text())
    values = settings.model_dump(exclude_defaults=True, exclude={"api_key"})
    for name in EndpointSettings.model_fields:
        if name in values:
            document[name] = values[name]
        elif name != "api_key" or settings.api_key != SecretStr(document.get(name, "")):
            document.pop(name, None)
    config_file().parent.mkdir(parents=True, exist_ok=True)
    with replacing(config_file().resolve()) as partial:
        partial.touch(0o600)  # the user may have written a key into it
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")


def first_problem(error: Exception) -> str:
    """In one line, where pydantic would write many."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")


def _another_endpoint(layer: dict[str, Any], chosen: dict[str, Any]) -> bool:
    """An address, key or price written down for one model must not follow the user to another."""
    return any(
        name in layer and chosen.get(name, layer[name]) != layer[name] for name in ("model", "base_url")
    )


def _general(layer: dict[str, Any]) -> dict[str, Any]:
    """The model's name stays, since the same model may be asked for at a new address."""
    return {k: v for k, v in layer.items() if k == "model" or k not in EndpointSettings.model_fields}


def _checked(values: dict[str, Any], source: str) -> dict[str, Any]:
    for name in values.keys() - Settings.model_fields.keys():
        near = difflib.get_close_matches(name.lower(), Settings.model_fields, n=1)
        cure = f"Did you mean {near[0]}?" if near else "Remove it."
        raise InputError(f"There is no setting {name!r} (in {source}). {cure}")
    try:
        given = {name: value for name, value in values.items() if value not in (None, "")}
        return Settings(**given).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(f"Bad setting {first_problem(error)}. Correct it in {source}.") from None


def _config_text() -> str:
    try:
        text = config_file().read_text(encoding="utf-8-sig")
        tomllib.loads(text)
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise InputError(f"{config_file()} is not UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{config_file()} is not readable TOML: {error}. Correct it or delete it.") from None
    return text
