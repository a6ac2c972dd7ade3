"""SRT and WebVTT, whose cues open with `start --> end`.

pysubs2 is not used for these: it skips cues whose times lack milliseconds, and reads WebVTT's comments and
cue names as speech.
"""

import html
import re
from collections.abc import Sequence
from itertools import pairwise

from longlook.index.subtitles.cues import Cue
from longlook.times import parse_time

_TIME = r"\d+:\d\d?(?::\d\d?)?(?:[.,]\d+)?"
_TIMING = re.compile(rf"[ \t]*({_TIME})[ \t]*-+>[ \t]*({_TIME})(?:\s.*)?")
OPENING = re.compile(r"^[ \t]*-?\d[\d:.,]*:[^\n>]{0,30}->", re.MULTILINE)
"""A line that is meant as a cue's times, whether or not they can be read."""
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}|\x1b\[[\d;]*m|[\x00\ud800-\udfff]")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")
_COMMENT = re.compile(r"\n\n(?:NOTE\s|STYLE\n|REGION\n)")
_NEXT_NAME = re.compile(r"\n\n.+\n\Z")
_NEXT_NUMBER = re.compile(r"\n *\d+\n\Z|\n\n *\d+\n+\Z")
_TOUCHING = 0.05

Block = tuple[float, float, list[str]]


def read_arrows(text: str) -> list[Cue]:
    lines = [line.rstrip() for line in text.split("\n")]
    is_vtt = text.lstrip().startswith("WEBVTT")
    openings = [number for number, line in enumerate(lines) if OPENING.match(line)]
    blocks = []
    for number, following in pairwise([*openings, len(lines)]):
        body = "\n".join(["", *lines[number + 1 : following], ""])
        blocks.append((*_times(lines[number], number + 1), _speech(body, is_vtt, following == len(lines))))
    return _unrolled(blocks)


def plain(line: str) -> str:
    """Without markup. A voice tag's speaker stays, as in "Ana: Hello"."""
    named = _VOICE.sub(lambda voice: f" {voice[1].strip()}: ", line)
    return " ".join(html.unescape(_MARKUP.sub("", named)).split())


def _unrolled(blocks: Sequence[Block]) -> list[Cue]:
    """Rolling captions show each line again as it moves up. It is kept once, where it first appears."""
    blocks = [block for block in blocks if block[2]]
    repeated = [0, *(_repeated(*pair) for pair in pairwise(blocks))][: len(blocks)]
    scrolls = any(0 < count < len(lines) for count, (*_, lines) in zip(repeated, blocks, strict=True))
    rolling = scrolls and 3 * sum(map(bool, repeated)) >= len(blocks)  # else someone really said it twice
    cues: list[Cue] = []
    for count, (start, end, lines) in zip(repeated, blocks, strict=True):
        if new := lines[count if rolling else 0 :]:
            cues.append(Cue(start, end, " ".join(new)))
        else:
            cues[-1] = Cue(cues[-1].start, end, cues[-1].text)
    return cues


def _repeated(before: Block, block: Block) -> int:
    """How many of a block's first lines are the last lines of the one before."""
    (_, end, old), (start, _, new) = before, block
    counts = range(1, 4) if start - end < _TOUCHING else ()
    return max((count for count in counts if count <= len(new) and old[-count:] == new[:count]), default=0)


def _times(line: str, number: int) -> tuple[float, float]:
    try:
        start, end = map(parse_time, match.groups() if (match := _TIMING.fullmatch(line)) else ())
    except ValueError:
        raise ValueError(f"line {number} has times that cannot be read, {line.strip()[:60]!r}") from None
    return round(start, 6), round(max(start, end), 6)


def _speech(text: str, is_vtt: bool, is_last: bool) -> list[str]:
    """Of all that lies between one cue's times and the next's."""
    if is_vtt:
        text = _COMMENT.split(text)[0]
    if not is_last:
        text = (_NEXT_NAME if is_vtt else _NEXT_NUMBER).sub("", text)
    return [words for line in text.split("\n") if (words := plain(line))]
