"""`transcribe`."""

import asyncio
import math
from pathlib import Path

from longlook import events, spans
from longlook.api.calls import Source, blocking, opening
from longlook.errors import InputError
from longlook.index.subtitles import Cue, Subtitles, load_subtitles, without_subtitles
from longlook.settings import load_settings
from longlook.times import format_time, parse_time
from longlook.video.file import Time


async def transcribe_async(
    video: Source,
    *,
    start: Time = 0,
    end: Time | None = None,
    language: str | None = None,
    speech_model: str | None = None,
    subtitles: str | Path | None = None,
    ignore_subtitles: bool = False,
    max_seconds: float | None = None,
) -> list[Cue]:
    """What is said, in order, with times on the joined timeline.

    A file's own subtitles are read where it has them, unless `ignore_subtitles`. The rest is transcribed on
    this machine, for `max_seconds` at most. `language` is a code such as "pt", and is otherwise detected.
    """
    from longlook.index.speech import Speech

    if subtitles is not None and ignore_subtitles:
        raise InputError("--subtitles and --ignore-subtitles contradict each other. Choose one.")
    seconds = math.inf if max_seconds is None else parse_time(max_seconds)
    settings = load_settings(language=language, speech_model=speech_model)
    opened, within = await opening(video, start, end)
    if subtitles is not None:
        return (await asyncio.to_thread(load_subtitles, opened, Path(subtitles))).between(*within)

    own = Subtitles()
    if not ignore_subtitles:
        own = await asyncio.to_thread(load_subtitles, opened, language=settings.language)
    if own.between(*within):
        events.notice("Using the video's own subtitles. --ignore-subtitles transcribes the speech instead.")
    files = without_subtitles(opened, own)
    speech = await asyncio.to_thread(Speech, opened, *within, files=files, settings=settings)
    finished = await speech.build(seconds=seconds)
    cues = Subtitles([*own.cues, *speech.cues()]).between(*within)
    if not finished:
        heard = format_time(spans.length(speech.covered()), 0)
        events.notice(f"Time ran out with {heard} transcribed. Run the command again to go on.")
    elif not cues:
        silent = not any(file.has_sound for file in opened.files)
        events.notice("The video has no sound." if silent else "No speech was found.")
    return cues


transcribe = blocking(transcribe_async)
