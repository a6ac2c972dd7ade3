"""Whisper: the words of phrases, each with its time. Torch is imported only when it is opened."""

from functools import cache
from typing import TYPE_CHECKING

from longlook.models import embedded
from longlook.video.pool import CORES

if TYPE_CHECKING:
    from longlook.models.embedded.whisper.model import Whisper

BATCH = 8
"""The windows that are transcribed at once."""


def open_whisper(name: str | None) -> "Whisper":
    """By hub name or folder, or this machine's default. It stays loaded."""
    embedded.require("Transcribing speech", "give a subtitle file with --subtitles")
    with embedded._loading:
        return _load(name or _default())


def default_for(free_bytes: int, cores: int) -> str:
    """The most accurate one that is still many times as fast as speech."""
    if free_bytes >= 4e9:
        return "openai/whisper-large-v3-turbo"
    return "openai/whisper-small" if free_bytes >= 1.5e9 or cores >= 8 else "openai/whisper-base"


@cache  # chosen once, because loading it takes the free memory that it was chosen by
def _default() -> str:
    from longlook.models.embedded.device import free_accelerator_bytes

    return default_for(free_accelerator_bytes(), CORES)


@cache
def _load(name: str) -> "Whisper":
    from longlook.models.embedded.hub import fetch

    weights = fetch(name)

    from longlook.models.embedded.whisper.model import Whisper

    return Whisper(weights)
