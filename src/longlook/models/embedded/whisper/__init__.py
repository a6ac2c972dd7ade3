"""Whisper: the words of phrases, each with its time. Torch is imported only when it is opened."""

from functools import cache
from typing import TYPE_CHECKING

from longlook import extras
from longlook.models import embedded
from longlook.video.pool import CORES

if TYPE_CHECKING:
    from longlook.models.embedded.whisper.model import Whisper

BATCH = 8
"""The windows that are transcribed at once."""
BASE, SMALL, TURBO = "openai/whisper-base", "openai/whisper-small", "openai/whisper-large-v3-turbo"


def open_whisper(name: str) -> "Whisper":
    """By hub name or folder. It stays loaded."""
    _require()
    with embedded._loading:
        return _load(name)


@cache  # chosen once, because loading them takes the free memory that they were chosen by
def defaults() -> tuple[str, str]:
    """This machine's models: for clear English, and for all other speech."""
    _require()
    with embedded._loading:
        from longlook.models.embedded.device import free_accelerator_bytes

    return defaults_for(free_accelerator_bytes(), CORES)


def defaults_for(free_bytes: int, cores: int) -> tuple[str, str]:
    """The base model is three times as fast as the small one, but far worse outside English."""
    if free_bytes >= 4e9:
        return TURBO, TURBO
    return (SMALL if free_bytes >= 1.5e9 or cores >= 8 else BASE), SMALL


def _require() -> None:
    extras.require("local", "Transcribing speech", "give a subtitle file with --subtitles")


@cache
def _load(name: str) -> "Whisper":
    from longlook.models.embedded.hub import fetch

    weights = fetch(name)

    from longlook.models.embedded.whisper.model import Whisper

    return Whisper(weights)
