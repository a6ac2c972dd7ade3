"""What to believe of Whisper: which language each phrase is in, and which words were really said."""

from collections.abc import Mapping, Sequence
from functools import partial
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
_FEW_WORDS = 3
_BESIDE, _NEAR = 1.0, 15.0  # seconds between phrases
_HOLE = 3.0  # seconds of a voice with no word


def main_languages(chances: Chances) -> list[int]:
    """Of each window, from its chance of each language. One that is unsure goes with the others."""
    return list((chances * (chances.mean(0) + _OPENNESS)).argmax(1))


def by_language(phrases: Sequence[Phrase], chances: Chances, main: int) -> list[list[Phrase]]:
    """A window's phrases in a group for each language. An unsure one goes with a sure one nearby."""
    known = {
        phrase: int(chance.argmax())
        for phrase, chance in zip(phrases, chances, strict=False)
        if chance[main] > _LIKELY or (chance.max() > _SURE and phrase.seconds > _TELLING)
    }
    groups: dict[int, list[Phrase]] = {}
    for phrase in phrases:
        near = [one for one in known if _apart(one, phrase) < _NEAR]
        language = known[min(near, key=partial(_apart, phrase))] if near else main
        groups.setdefault(language, []).append(phrase)
    return list(groups.values())


def hard(phrases: Sequence[Phrase], language: str, chance: float, no_speech: float) -> bool:
    """Whether a window holds speech that is not clearly English. Brief noises are not worth the trouble."""
    lasting = any(phrase.seconds > _HOLE for phrase in phrases)
    unsure = chance < _SURE and lasting and no_speech < _NO_SPEECH
    return unsure or (language != "en" and chance > _LIKELY)


def believed(said: Mapping[Phrase, list[Word]], no_speech: float) -> dict[Phrase, list[Word]]:
    """Words that are made up for a noise come with doubt. So does a rare name, but amid confident speech."""
    few = sum(map(len, said.values())) <= _FEW_WORDS
    limit = _DOUBT_IF_NO_SPEECH if no_speech > _NO_SPEECH / (2 if few else 1) else _DOUBT
    sure = [phrase for phrase, words in said.items() if fmean(word.doubt for word in words) < limit]
    return {phrase: said[phrase] for phrase in said if any(_apart(phrase, one) < _BESIDE for one in sure)}


def skipped(phrase: Phrase, words: Sequence[Word]) -> bool:
    """Whether much of a phrase has no words."""
    longest = np.diff([phrase.start, *(word.time for word in words), phrase.end]).max()
    return bool(longest > (_HOLE if words else _HOLE / 2))


def _apart(one: Phrase, other: Phrase) -> float:
    return max(one.start - other.end, other.start - one.end)
