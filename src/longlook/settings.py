"""The user's settings: flags first, then `LONGLOOK_*` variables, then the config file."""

import tomllib
from typing import Any

from pydantic import PositiveFloat, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from longlook.errors import InputError
from longlook.paths import config_file


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LONGLOOK_", env_ignore_empty=True)

    model: str | None = None
    base_url: str | None = None
    api_key: SecretStr | None = None
    index_model: str = "google/siglip2-base-patch16-224"
    cache_gb: PositiveFloat = 20

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, config_file())


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{config_file()} is not valid TOML: {error}. Correct it or delete it.") from None
    except ValidationError as error:
        raise InputError(
            f"Bad setting {first_problem(error)}. Check LONGLOOK_* and {config_file()}."
        ) from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
