"""Cues as the text of a subtitle file."""

import html
import re
from collections.abc import Sequence

import pysubs2

from longlook.index.subtitles.cues import Cue
from longlook.times import format_time


def as_text(cues: Sequence[Cue], format: str) -> str:
    """`format` is srt, vtt or txt."""
    if format == "txt":
        return "".join(f"[{format_time(cue.start, 0)}] {cue.text}\n" for cue in cues)
    file = pysubs2.SSAFile()
    for cue in cues:
        text = html.escape(cue.text, quote=False) if format == "vtt" else cue.text
        text = re.sub(r"\\(?=[nNh])", "\\\\\u2060", text)  # pysubs2 would take these for its escapes
        file.append(pysubs2.SSAEvent(round(cue.start * 1000), round(cue.end * 1000), text))
    return file.to_string(format, keep_ssa_tags=True)
