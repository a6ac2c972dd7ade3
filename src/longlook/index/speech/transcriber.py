"""Phrases into cues, with the right Whisper for them and at a known pace."""

import asyncio
import math
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from longlook import cache, events
from longlook.errors import LonglookError
from longlook.index.speech.cues import sentences
from longlook.index.subtitles import Cue
from longlook.models.embedded import whisper
from longlook.models.embedded.voice import Phrase
from longlook.models.embedded.whisper.windows import pack
from longlook.models.embedded.whisper.words import Word
from longlook.video.pool import CORES

if TYPE_CHECKING:
    from longlook.models.embedded.whisper.model import Whisper

_FORMAT = 1
_ROUND = 20.0  # seconds of work between saves


class Transcriber:
    """It opens a model only once there is speech."""

    def __init__(self, model: str | None, language: str | None) -> None:
        self._model, self._language = model, language
        self._models = (model, model) if model else None
        self._english_likely = language in (None, "en")
        self.unclear = 0.0
        """Seconds of a voice in which no words could be made out."""
        self.pace = 0.4 + 1.4 / min(CORES, 4)
        """Seconds for one window, as this machine last took."""
        with suppress(FileNotFoundError, ValueError):
            self.pace = float(self._pace_file().read_text())

    def windows_by(self, deadline: float) -> int:
        """How many to take on now. They may prove three times as slow as the last."""
        seconds = min((deadline - time.monotonic()) / 3, _ROUND)
        return min(max(0, math.ceil(seconds / self.pace)), whisper.BATCH)

    async def transcribe(self, phrases: list[Phrase]) -> list[Cue]:
        if not phrases:
            return []
        quick, strong = self._models = self._models or await asyncio.to_thread(whisper.defaults)
        said: dict[Phrase, list[Word]] = {}
        left, languages, seconds = phrases, set[str](), 0.0
        for name in [quick, strong] if quick != strong and self._english_likely else [strong]:
            if left:
                model = await self._open(name, quick)
                began = time.monotonic()
                heard = await model.transcribe(left, self._language, only_english=name != strong)
                seconds += time.monotonic() - began
                left, said, languages = heard.passed, said | heard.said, languages | heard.languages
        self._english_likely = "en" in languages
        self._note_pace(seconds, len(pack(phrases)))
        self.unclear += sum(phrase.seconds for phrase in phrases if phrase not in said)
        return sentences(said)

    async def _open(self, name: str, quick: str) -> "Whisper":
        """A machine that worked offline with the quick model must not fail at the first hard passage."""
        try:
            return await asyncio.to_thread(whisper.open_whisper, name)
        except LonglookError:
            if name == quick:
                raise
        model = await self._open(quick, quick)
        events.notice(f"Cannot get {name}, so {quick} is used, which is worse outside clear English.")
        self._models = quick, quick
        return model

    def _note_pace(self, seconds: float, windows: int) -> None:
        self.pace += (seconds / windows - self.pace) * windows / (windows + 1)
        with cache.replacing(self._pace_file()) as partial:
            partial.write_text(str(self.pace))

    def _pace_file(self) -> Path:
        return cache.entry("speech", "pace", _FORMAT, self._model, CORES) / "pace"
