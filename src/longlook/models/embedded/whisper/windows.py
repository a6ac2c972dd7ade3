"""Whisper hears 30 seconds at a time, however few are filled, so phrases are packed together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import numpy as np

from longlook.models.embedded.voice import RATE, Phrase
from longlook.models.embedded.whisper.words import Word
from longlook.video.audio import Samples

SECONDS = 30.0
_JOIN = 0.4  # the silence that stands for a long pause
_FAR = 2.0


@dataclass
class Transcript:
    said: dict[Phrase, list[Word]] = field(default_factory=dict)
    """The words of each phrase that has any, with their times in the file."""
    languages: set[str] = field(default_factory=set)
    passed: list[Phrase] = field(default_factory=list)
    """What was left for a stronger model, in order."""


class Window:
    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self.phrases = phrases
        steps = (one.seconds + min(_JOIN, following.start - one.end) for one, following in pairwise(phrases))
        self.starts = list(accumulate(steps, initial=0.0))
        """Where each phrase lies in the window."""
        self.ends = [start + phrase.seconds for start, phrase in zip(self.starts, phrases, strict=True)]

    def samples(self) -> Samples:
        samples = np.zeros(round(SECONDS * RATE), np.float32)
        for start, phrase in zip(self.starts, self.phrases, strict=True):
            samples[int(start * RATE) :][: len(phrase.samples)] = phrase.samples
        return samples

    def share(self, words: Iterable[Word]) -> dict[Phrase, list[Word]]:
        """Give each word to the nearest phrase, and turn its time in the window into its time in the file."""
        shares: dict[Phrase, list[Word]] = {}
        for word in words:
            outside = np.maximum(np.subtract(self.starts, word.time), np.subtract(word.time, self.ends))
            nearest = int(outside.argmin())
            phrase = self.phrases[nearest]
            time = phrase.start + min(max(0.0, word.time - self.starts[nearest]), phrase.seconds)
            shares.setdefault(phrase, []).append(replace(word, time=time))
        for phrase, following in pairwise(list(shares)):
            if following.start - phrase.end > _FAR and _strayed(shares[phrase], shares[following][0]):
                shares[following][:0] = [replace(word, time=following.start) for word in shares.pop(phrase)]
        return shares


def pack(phrases: Iterable[Phrase]) -> list[Window]:
    windows: list[Window] = []
    for phrase in phrases:
        if windows and (fuller := Window([*windows[-1].phrases, phrase])).ends[-1] <= SECONDS:
            windows[-1] = fuller
        else:
            windows.append(Window([phrase]))
    return windows


def _strayed(words: Sequence[Word], following: Word) -> bool:
    """Whisper can write a sentence's first word or two while it still listens to something that it skips."""
    return len(words) <= 2 and words[-1].text[-1].isalnum() and following.text.strip()[:1].islower()
