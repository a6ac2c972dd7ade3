"""The settings that suit a model: those that its folder says it was trained with, or a small model's."""

import json
from pathlib import Path
from typing import Any

from longlook import events
from longlook.cache import replacing
from longlook.errors import InputError
from longlook.models import Model
from longlook.strategies.zoomer.settings import Settings
from longlook.strategies.zoomer.wording import PROMPTS
from longlook.text import read_text

_FORMAT = 1
_SETTINGS, _PROMPTS = "zoomer.json", "zoomer.jinja"
_SMALL = {"glance": 16, "zooms": 2, "zoom_frames": 8, "reply_tokens": 128}


def suited(settings: Settings, model: Model) -> Settings:
    if model.name.startswith("local:") and (trained := carried_by(Path(model.name.removeprefix("local:")))):
        return settings.over(trained)
    if not model.small:
        return settings
    if listed := ",".join(f"{k}={v}" for k, v in _SMALL.items() if k not in settings.model_fields_set):
        events.notice(f"The model is small, so the strategy is cut down to zoomer:{listed}")
    return settings.over(_SMALL)


def carried_by(folder: Path) -> dict[str, Any]:
    """What a model or its data was made with. Empty if the folder does not say."""
    path = folder.expanduser() / _SETTINGS
    if not path.is_file():
        return {}
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != _FORMAT:
            raise ValueError(f"its format is {saved['format']}, and this longlook reads {_FORMAT}")
        settings = Settings(**saved["settings"] | {"prompts": path.with_name(_PROMPTS)})
        return settings.model_dump(exclude_unset=True)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"Cannot use {path}: {error}. Correct it, or delete it to use the defaults."
        ) from None


def carry(settings: Settings, folder: Path) -> None:
    with replacing(folder / _PROMPTS) as partial:
        partial.write_text(prompts_of(settings), "utf-8")
    with replacing(folder / _SETTINGS) as partial:
        partial.write_text(json.dumps({"format": _FORMAT, "settings": rules_of(settings)}, indent=1))


def prompts_of(settings: Settings) -> str:
    return read_text(settings.prompts or PROMPTS)


def rules_of(settings: Settings) -> dict[str, Any]:
    """The temperature is no rule of the game: training explores, and answering does not."""
    overruled = {"min_pixels"} if settings.min_pixels > settings.max_pixels else set()
    return settings.model_dump(exclude={"prompts", "temperature", *overruled})
