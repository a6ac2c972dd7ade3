"""What to believe of Whisper: which language each phrase is in, and which words were really said."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from longlook.models.embedded.voice import Phrase
from longlook.models.embedded.whisper.words import Word

Chances = NDArray[np.float32]

_TELLING = 2.0  # seconds: a shorter phrase says little about its language
_SURE, _LIKELY = 0.85, 0.4
_OPENNESS = 0.1  # how much a language that was not heard nearby still counts
_NO_SPEECH = 0.6
_DOUBT, _DOUBT_IF_NO_SPEECH = 2.0, 0.7
_HOLE = 3.0  # seconds of a voice with no word


def main_languages(chances: Chances) -> list[int]:
    """Of each window, from its chance of each language. One that is unsure goes with the others."""
    return list((chances * (chances.mean(0) + _OPENNESS)).argmax(1))


def by_language(phrases: Sequence[Phrase], chances: Chances, main: int) -> list[list[Phrase]]:
    """A window's phrases in a group for each language. An unsure one goes with the nearest sure one."""
    known = {
        phrase: int(chance.argmax())
        for phrase, chance in zip(phrases, chances, strict=False)
        if chance[main] > _LIKELY or (chance.max() > _SURE and phrase.seconds > _TELLING)
    }
    groups: dict[int, list[Phrase]] = {}
    for phrase in phrases:
        nearest = min(
            known, key=lambda one: max(one.start - phrase.end, phrase.start - one.end), default=None
        )
        groups.setdefault(known[nearest] if nearest else main, []).append(phrase)
    return list(groups.values())


def believable(words: Sequence[Word], no_speech: float) -> bool:
    """Words that are made up for a noise come with little confidence."""
    return fmean(word.doubt for word in words) < (_DOUBT_IF_NO_SPEECH if no_speech > _NO_SPEECH else _DOUBT)


def skipped(phrase: Phrase, words: Sequence[Word]) -> bool:
    """Whether much of a phrase has no words."""
    longest = np.diff([phrase.start, *(word.time for word in words), phrase.end]).max()
    return bool(longest > (_HOLE if words else _HOLE / 2))
