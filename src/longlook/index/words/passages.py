"""Cues grouped into the statements that are searched and quoted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from longlook.index.subtitles.cues import Cue

_FULL_STOP = re.compile(r"[.?!。？！؟।][\"'”’»)」]*$")
_PAUSE = 1.5  # seconds that end a statement which has no full stop
_RELATED = 6.0  # seconds of silence across which a statement may still lean on another
_LONG = 200  # bytes, which measure what is said more evenly across scripts than characters do
_SHORT = 30
_NEARBY = 40  # cues


@dataclass(frozen=True)
class Passage:
    source: str
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Statement:
    passage: Passage
    wider: tuple[Passage, ...]
    """The same with the one before it, and with the one after."""

    @property
    def leads_on(self) -> bool:
        """A question, or a few words such as "Now, pricing.", opens what the next statement says."""
        text = self.passage.text
        followed = bool(self.wider) and self.wider[-1].end > self.passage.end
        return followed and (text.endswith(("?", "？")) or len(text.encode()) < _SHORT)


def statements(source: str, cues: Sequence[Cue]) -> list[Statement]:
    cues = [cue for cue in cues if cue.text.strip()]
    return list(_on_screen(source, cues) if source == "screen" else _spoken(source, cues))


def _spoken(source: str, cues: Sequence[Cue]) -> Iterator[Statement]:
    sentences: list[Passage] = []
    for cue in sorted(cues, key=lambda cue: cue.start):
        passage = Passage(source, cue.start, cue.end, cue.text)
        if sentences and _goes_on(sentences[-1], passage):
            sentences[-1] = _in_turn(sentences[-1], passage)
        else:
            sentences.append(passage)
    for number, sentence in enumerate(sentences):
        pairs = pairwise(sentences[max(0, number - 1) : number + 2])
        yield Statement(sentence, tuple(_in_turn(a, b) for a, b in pairs if b.start - a.end < _RELATED))


def _goes_on(sentence: Passage, cue: Passage) -> bool:
    unfinished = not _FULL_STOP.search(sentence.text) and cue.start - sentence.end < _PAUSE
    return unfinished and len((sentence.text + cue.text).encode()) < _LONG


def _in_turn(a: Passage, b: Passage) -> Passage:
    return Passage(a.source, a.start, max(a.end, b.end), f"{a.text} {b.text}")


def _on_screen(source: str, cues: Sequence[Cue]) -> Iterator[Statement]:
    for number, cue in enumerate(cues):
        before = _companion(cue, cues[max(0, number - _NEARBY) : number][::-1])
        after = _companion(cue, cues[number + 1 : number + 1 + _NEARBY])
        wider = tuple(_together(source, a, b) for a, b in ((before, cue), (cue, after)) if a and b)
        if after and _is_label(cue.text, after.text):
            yield Statement(wider[-1], ())
        elif not (before and _is_label(before.text, cue.text)):
            yield Statement(Passage(source, cue.start, cue.end, cue.text), wider)


def _companion(cue: Cue, others: Sequence[Cue]) -> Cue | None:
    return next((other for other in others if other.start < cue.end and cue.start < other.end), None)


def _together(source: str, a: Cue, b: Cue) -> Passage:
    return Passage(source, max(a.start, b.start), min(a.end, b.end), f"{a.text} {b.text}")


def _is_label(line: str, following: str) -> bool:
    """Whether a line says nothing without the next, as "Total" before "42.50"."""
    if line.endswith((":", "：")):
        return True
    digits = [any(map(str.isdigit, text)) for text in (line, following)]
    return digits == [False, True] and len(line.split()) <= 4 and len(following.split()) <= 2
