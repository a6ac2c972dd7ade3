"""What is said in a video, on the joined timeline."""

from pathlib import Path

from longlook import events
from longlook.errors import InputError
from longlook.index.subtitles.cues import Cue, Subtitles
from longlook.index.subtitles.formats import read_file
from longlook.index.subtitles.tracks import read_track
from longlook.times import format_time
from longlook.video import Video, VideoFile

__all__ = ["Cue", "Subtitles", "load_subtitles"]


def load_subtitles(video: Video, path: Path | None = None) -> Subtitles:
    """Those in `path`. Without it, each file's own: from a file beside it, or else from its text track."""
    if path is not None:
        return Subtitles(_during(read_file(path, video.duration), video.duration, path))
    return Subtitles(
        Cue(file.offset + cue.start, file.offset + cue.end, cue.text)
        for file in video.files
        for cue in _own(file)
    )


def _own(file: VideoFile) -> list[Cue]:
    # Forced subtitles hold only the lines in a foreign language.
    beside = sorted(file.subtitle_files, key=lambda path: ".forced." in path.name.lower())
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
