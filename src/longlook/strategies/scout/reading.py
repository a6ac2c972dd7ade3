"""The words at one place: what is written in its frame, and what is said there."""

import asyncio
from collections.abc import Sequence
from itertools import pairwise

from longlook import extras
from longlook.index.subtitles import Cue
from longlook.models.embedded import ocr
from longlook.run import Quote, Run
from longlook.spans import Span
from longlook.video import Frame

_BEFORE, _AFTER = 5.0, 15.0  # seconds of speech around a place
_LATE = 2.0  # seconds by which the index may misplace a line of the screen
_FIXTURE = 900.0  # seconds. A line that stays longer is a logo or a header


async def written_on(frame: Frame) -> Quote | None:
    """Give a frame at full resolution. None if it has no text, or OCR is not installed."""
    if not extras.is_installed("local"):
        return None
    lines = await ocr.read_text(frame.image)
    joints = ["", *(" | " if ocr.same_row(a.box, b.box) else "\n" for a, b in pairwise(lines))]
    text = "".join(joint + line.text for joint, line in zip(joints, lines, strict=False))
    return Quote("screen", frame.position, text) if text else None


async def written_at(run: Run, position: float) -> Quote | None:
    return await written_on(await asyncio.to_thread(run.video.frame_at, run.inside(position)))


async def said_at(run: Run, position: float) -> Quote | None:
    cues = await run.known.words("speech", (run.inside(position - _BEFORE), run.inside(position + _AFTER)))
    return Quote("speech", cues[0].start, " ".join(cue.text for cue in cues)) if cues else None


async def clock_at(run: Run, position: float) -> str | None:
    """The row of text that holds a time, such as a camera's date and time, if there is just one."""
    if not (quote := await written_at(run, position)):
        return None
    from longlook.index.screen.clocks import tells_time  # it needs the `local` extra

    rows = [row for row in quote.text.splitlines() if tells_time(row)]
    return rows[0].replace(" | ", " ") if len(rows) == 1 else None


def filling_up(lines: Sequence[Cue], position: float) -> tuple[Span, float] | None:
    """How long the board or slide at a position stays up, and when the last of its lines is added."""
    shown = [c for c in lines if c.start <= position + _LATE < c.end and c.end - c.start < _FIXTURE]
    if not shown:
        return None
    end = min(line.end for line in shown)
    starts = [c.start for c in lines if c.start < end and abs(c.end - end) <= _LATE]
    return (min(starts), end), max(position, *starts)
