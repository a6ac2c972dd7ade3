"""Words with times, grouped into sentences."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from longlook.index.subtitles import Cue
from longlook.models.embedded.voice import Phrase
from longlook.models.embedded.whisper.words import Word

_FULL_STOP = re.compile(r"[.?!…。？！؟।۔։።]\W*$")
_TITLE = re.compile(r" ?([A-Z]|Mr|Mrs|Ms|Dr|Dra|Prof|Sr|Sra|St|Nr|vs)\.")
_COMMA = re.compile(r"[,;:，、；：،]\W*$")
_SILENCE, _LONGEST = 1.5, 7.0  # seconds that end a cue
_LEAD, _EDGE = 0.15, 1.0


def sentences(said: Mapping[Phrase, Sequence[Word]]) -> list[Cue]:
    words = [
        word for phrase in sorted(said, key=lambda one: one.start) for word in _timed(phrase, said[phrase])
    ]
    groups = [words[:1]] if words else []
    for word, following in pairwise(words):
        if following.start - word.end > _SILENCE or _ends_sentence(word.text, following.text):
            groups.append([])
        groups[-1].append(following)
    return [
        Cue(round(part[0].start, 2), round(part[-1].end, 2), " ".join("".join(w.text for w in part).split()))
        for group in groups
        for part in _short(group)
        if any(letter.isalnum() for word in part for letter in word.text)
    ]


def _timed(phrase: Phrase, words: Sequence[Word]) -> list[Cue]:
    """Each word lasts until the next, and the outer ones reach the phrase's edges if those are near."""
    starts = [max(phrase.start, word.time - _LEAD) for word in words]
    if starts[0] - phrase.start < _EDGE:
        starts[0] = phrase.start
    cues = [
        Cue(start, end, word.text)
        for word, (start, end) in zip(words, pairwise([*starts, phrase.end]), strict=True)
    ]
    return [
        replace(cue, end=min(cue.end, word.time + 2 * _EDGE)) for cue, word in zip(cues, words, strict=True)
    ]


def _ends_sentence(word: str, following: str) -> bool:
    return (
        bool(_FULL_STOP.search(word)) and not _TITLE.fullmatch(word) and not following.strip()[:1].islower()
    )


def _short(words: list[Cue]) -> Iterator[list[Cue]]:
    """A long sentence is cut at a comma or a pause near its middle."""
    start, end = words[0].start, words[-1].end
    if end - start <= _LONGEST or len(words) == 1:
        yield words
        return

    def fitness(cut: int) -> float:
        last, off_centre = words[cut - 1], abs(words[cut].start - (start + end) / 2) / (end - start)
        return bool(_COMMA.search(last.text)) + min(1.0, words[cut].start - last.start) - 3 * off_centre

    cut = max(range(1, len(words)), key=fitness)
    yield from _short(words[:cut])
    yield from _short(words[cut:])
