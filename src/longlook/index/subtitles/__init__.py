"""What is said in a video, on the joined timeline."""

import re
from bisect import bisect_left
from pathlib import Path

from longlook import events
from longlook.errors import InputError
from longlook.index.subtitles.cues import Cue, Subtitles
from longlook.index.subtitles.formats import read_file
from longlook.index.subtitles.languages import language_code
from longlook.index.subtitles.tracks import read_track
from longlook.settings import load_settings
from longlook.times import format_time
from longlook.video import Video, VideoFile

__all__ = ["Cue", "Subtitles", "load_subtitles", "without_subtitles"]


def load_subtitles(video: Video, path: Path | None = None, language: str | None = None) -> Subtitles:
    """Those in `path`. Without it, each file's own: from a file beside it, or else from its text track.

    Of several files beside it, one that is named for `language`, or else for that setting, comes first.
    """
    if path is not None:
        return Subtitles(_during(read_file(path, video.duration), video.duration, path))
    language = language_code(language or load_settings().language)
    return Subtitles(cue.shifted(file.offset) for file in video.files for cue in _own(file, language))


def without_subtitles(video: Video, subtitles: Subtitles) -> list[VideoFile]:
    """The files in which none of these cues starts."""
    starts = [cue.start for cue in subtitles.cues]
    return [
        file
        for file in video.files
        if bisect_left(starts, file.offset) == bisect_left(starts, file.offset + file.duration)
    ]


def _own(file: VideoFile, language: str | None) -> list[Cue]:
    def rank(path: Path) -> tuple[bool, bool]:
        """Forced subtitles hold only the lines in a foreign language."""
        tags = re.split(r"[._-]", path.stem.removeprefix(file.path.stem).lower())
        return "forced" in tags, language not in tags

    beside = sorted(file.subtitle_files, key=rank)
    for path in beside:
        try:
            cues = _during(read_file(path, file.duration), file.duration, path)
        except InputError as error:
            events.notice(f"Subtitles left out: {error}")
            continue
        if len(beside) > 1:
            events.notice(f"Reading {path.name}, of {len(beside)} subtitle files. --subtitles names another.")
        return cues
    return _during(read_track(file), file.duration, file.path)


def _during(cues: list[Cue], duration: float, source: Path) -> list[Cue]:
    """A cue past a file's end would otherwise land in the next file of a folder."""
    kept = [Cue(cue.start, min(cue.end, duration), cue.text) for cue in cues if cue.start < duration]
    if len(kept) < len(cues):
        events.notice(
            f"{len(cues) - len(kept)} of the {len(cues)} subtitles in {source.name} start after the video "
            f"ends at {format_time(duration)}, and are left out. Check that they belong to it."
        )
    return kept
