"""What is said in a video, transcribed on this machine in stretches that are each saved."""

import asyncio
import math
import time
from collections.abc import Sequence
from pathlib import Path

from longlook import cache, events, spans
from longlook.index import per_file
from longlook.index.speech.listening import share_spoken
from longlook.index.speech.part import Part
from longlook.index.speech.store import Store
from longlook.index.speech.transcriber import Transcriber
from longlook.index.subtitles import Cue
from longlook.index.subtitles.languages import language_code
from longlook.models.embedded.whisper.windows import SECONDS
from longlook.settings import Settings, load_settings
from longlook.spans import Span
from longlook.times import format_time
from longlook.video import Video, VideoFile

_TASK = "Transcribing speech"
_LISTENING = 0.003  # seconds to decode a second of sound and find the speech in it
_FILLED = 0.85  # of a window, on average
_UNCLEAR = 20.0  # seconds: less is mostly coughs and noises


class Speech:
    """Of a range of the joined timeline, with what was transcribed before. Making one loads no model."""

    def __init__(
        self,
        video: Video,
        start: float = 0,
        end: float = math.inf,
        *,
        files: Sequence[VideoFile] | None = None,
        settings: Settings | None = None,
    ) -> None:
        settings = settings or load_settings()
        model, language = settings.speech_model, language_code(settings.language)
        self._transcriber, revision = Transcriber(model, language), _revision(model)
        self._parts = [
            Part(file, Store(file.fingerprint, revision, language), *span)
            for file, span in per_file.split(video.files if files is None else files, start, end)
        ]

    async def build(self, *, seconds: float = math.inf) -> bool:
        """Do what is still missing, for about `seconds` at most. Returns whether that was all of it."""
        deadline = time.monotonic() + seconds
        left = {part: length for part in self._parts if (length := spans.length(part.missing()))}
        if not left:
            return True
        total = sum(part.end - part.start for part in self._parts)
        try:
            for part in left:
                while left[part]:
                    if time.monotonic() >= deadline:
                        return False
                    events.progress(_TASK, total - sum(left.values()), total)
                    await part.extend(self._transcriber, deadline)
                    left[part] = spans.length(part.missing())
        finally:
            events.progress(_TASK, total, total)
            self._report_unclear()
        await asyncio.to_thread(cache.trim)
        return True

    def cues(self) -> list[Cue]:
        """What is transcribed so far, in order, on the joined timeline."""
        return [cue.shifted(part.file.offset) for part in self._parts for cue in part.cues()]

    def covered(self) -> list[Span]:
        """What has been listened to, on the joined timeline. A file with no sound counts."""
        return per_file.join((part.file, part.covered()) for part in self._parts)

    def seconds_needed(self) -> float:
        """Roughly how long the rest will take on this machine."""
        missing = [(part.file, span) for part in self._parts for span in part.missing()]
        length = spans.length(span for _, span in missing)
        return length * (_LISTENING + share_spoken(missing) / (_FILLED * SECONDS) * self._transcriber.pace)

    def _report_unclear(self) -> None:
        if self._transcriber.unclear > _UNCLEAR:
            events.notice(
                f"No words could be made out in {format_time(self._transcriber.unclear, 0)} of what sounds "
                "like a voice. It may be noise, or need the `language` setting or a larger `speech_model`."
            )
            self._transcriber.unclear = 0


def _revision(model: str | None) -> str | None:
    """A folder's weights can be replaced. A hub model is downloaded once, and its name will do."""
    if model and (Path(model).expanduser() / "config.json").is_file():
        from longlook.models.embedded.hub import fetch

        return fetch(model).revision
    return model
