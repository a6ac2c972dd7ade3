"""What a finished episode shows: the frames that its answer rests on, and how it searched."""

import re
from itertools import pairwise
from typing import Any

from longlook.run.answering import UNCITED
from longlook.strategies.zoomer.episode import Episode, Turn
from longlook.video import Frame

_EVIDENCE = re.compile(r"\bevidence\W*:(.*?)(?:</think>|<answer>|$)", re.IGNORECASE | re.MULTILINE)
_TIME = re.compile(r"(?<![\d.:])\d+(?:\.\d+|(?= ?s\b))")
_MISS = re.compile(
    r"\b(?:wrong|incorrect|mistake\w*|miss(?:ed|es)|irrelevant|nothing|instead|no sign"
    r"|(?:do|does|did) ?n[o']t (?:show|contain|see|appear)|not (?:visible|there|here|shown))\b",
    re.IGNORECASE,
)


def citations(episode: Episode) -> list[tuple[Frame, str]]:
    """The frames that the final turn names. Failing that, the clips, latest first, or else the glance."""
    if named := _named(episode):
        reasoning = re.sub("</?think>", "", _EVIDENCE.split(episode.turns[-1].text)[0])
        return [(frame, " ".join(reasoning.split())) for frame in named]
    pictures = [picture for turn in reversed(episode.turns) for picture in turn.clip] or episode.glance
    frames = {picture.frames[0].position: picture.frames[0] for picture in pictures}
    return [(frame, UNCITED) for frame in frames.values()]


def details(episode: Episode) -> dict[str, Any]:
    zooms = [turn.zoom._asdict() | {"frames": len(turn.clip)} for turn in episode.turns if turn.zoom]
    errors = [turn.error for turn in episode.turns if turn.error]
    return {"pattern": pattern(episode), "zooms": zooms, "errors": errors}


def pattern(episode: Episode) -> str:
    zooms = [turn for turn in episode.turns if turn.zoom]
    if len(zooms) < 2:
        return "direct hit" if zooms else "no zoom"
    named = _named(episode)
    return "self-refine" if any(_abandoned(*pair, named) for pair in pairwise(zooms)) else "progressive"


def _abandoned(turn: Turn, following: Turn, named: list[Frame]) -> bool:
    """The next zoom goes elsewhere, and either the evidence or the model's words say that this one missed."""
    assert turn.zoom and following.zoom
    start, end, _ = turn.zoom
    if start <= (following.zoom.start + following.zoom.end) / 2 <= end:
        return False
    if named:
        return not any(start <= frame.position <= end for frame in named)
    return bool(_MISS.search(following.text))


def _named(episode: Episode) -> list[Frame]:
    """A time counts only if it is a frame's label, perhaps rounded to tenths."""
    lines = _EVIDENCE.findall(episode.turns[-1].text) if episode.turns else []
    frames = [picture.frames[0] for picture in episode.pictures]
    named = {}
    for time in map(float, _TIME.findall(lines[-1] if lines else "")):
        nearest = min(frames, key=lambda frame: abs(frame.position - time))
        if abs(nearest.position - time) <= 0.056:
            named[nearest.position] = nearest
    return list(named.values())
