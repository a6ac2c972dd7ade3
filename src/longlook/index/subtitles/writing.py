"""Cues as the text of a subtitle file.

pysubs2 is not used for this: it takes braces and backslashes in the words for tags, and stops at 100 hours.
"""

import html
from collections.abc import Sequence

from longlook.index.subtitles.cues import Cue
from longlook.times import format_time


def as_text(cues: Sequence[Cue], format: str) -> str:
    """`format` is srt, vtt or txt."""
    if format == "txt":
        return "".join(f"[{format_time(cue.start, 0)}] {cue.text}\n" for cue in cues)
    is_vtt = format == "vtt"
    blocks = ["WEBVTT\n\n"] if is_vtt else []
    for number, cue in enumerate(cues, 1):
        times = " --> ".join(_stamp(time, "." if is_vtt else ",") for time in (cue.start, cue.end))
        text = html.escape(cue.text, quote=False) if is_vtt else cue.text
        blocks.append(f"{number}\n{times}\n{text}\n\n")
    return "".join(blocks)


def _stamp(time: float, decimal_mark: str) -> str:
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{milliseconds:03}"
