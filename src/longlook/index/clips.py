"""Moments as playable files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from longlook import events
from longlook.index.moments import Moment
from longlook.paths import unused
from longlook.times import format_time
from longlook.video import Video

_PADDING = 2.0
_REACH = 60.0  # a parked van can match for hours; its clip stays around the best frame


def save_clips(video: Video, moments: Sequence[Moment], folder: Path) -> list[Moment]:
    """Each clip is padded, stays within its file, and replaces nothing that is in the folder."""
    files, saved = {file.path: file for file in video.files}, []
    for rank, moment in enumerate(moments, 1):
        file = files[moment.video]
        start = max(0.0, moment.start - _PADDING, moment.time - _REACH)
        end = min(file.duration, moment.end + _PADDING, moment.time + _REACH)
        stem = f"{rank}_{file.path.stem[:60]}_{format_time(moment.time, 0).replace(':', '-')}"
        path = video.clip(file.offset + start, file.offset + end, unused(folder / f"{stem}.mp4"))
        saved.append(replace(moment, clip=path))
        events.progress("Saving clips", rank, len(moments))
    return saved
