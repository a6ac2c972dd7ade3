"""From the tokens of a window, and where Whisper listened for each, to words with times."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MOMENTS, MOMENTS_PER_SECOND = 1500, 50
_LONGEST_LOOP, _SHORTEST_STUTTER = 48, 12  # in tokens
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@dataclass(frozen=True)
class Word:
    time: float
    text: str
    """With the space before it and the punctuation after it."""
    doubt: float
    """The negative log of its least likely token's probability."""


@dataclass
class Draft:
    """What has been written for one window so far."""

    tokens: list[int] = field(default_factory=list)
    doubts: list[float] = field(default_factory=list)
    focus: list[NDArray[np.float32]] = field(default_factory=list)

    def add(self, token: int, doubt: float, focus: NDArray[np.float32]) -> None:
        self.tokens.append(token)
        self.doubts.append(doubt)
        self.focus.append(focus)

    def cut_loop(self) -> bool:
        """Whisper can get stuck on some words. A speaker who repeats them moves on through the sound."""
        for period in range(1, min(_LONGEST_LOOP, len(self.tokens) // 3) + 1):
            length = max(3, _SHORTEST_STUTTER // period) * period
            if self.tokens[-length:] == self.tokens[-period:] * (length // period):
                moments = np.argmax(self.focus[-length:], axis=1)
                if np.median(moments[period:] - moments[:-period]) < 2 * period:
                    del self.tokens[period - length :], self.doubts[period - length :]
                    del self.focus[period - length :]
                    return True
        return False

    def words(self, tokenizer: "Tokenizer") -> list[Word]:
        """With times from the window's start."""
        words: list[Word] = []
        for piece in self._pieces(tokenizer):
            if words and not _opens_word(piece.text):
                last = words[-1]
                words[-1] = replace(last, text=last.text + piece.text, doubt=max(last.doubt, piece.doubt))
            else:
                words.append(piece)
        return words

    def _pieces(self, tokenizer: "Tokenizer") -> Iterator[Word]:
        """A character can take several tokens."""
        from tokenizers.decoders import DecodeStream

        stream = DecodeStream(skip_special_tokens=True)
        moments = align(np.array(self.focus)) if self.tokens else []
        for token, moment, doubt in zip(self.tokens, moments, self.doubts, strict=True):
            if text := (stream.step(tokenizer, token) or "").replace("\ufffd", ""):
                yield Word(moment / MOMENTS_PER_SECOND, text, doubt)


def align(focus: NDArray[np.float32]) -> list[int]:
    """A moment for each token, never going back, that together hold the most attention."""
    totals = np.sqrt(focus)  # so that one sharp glance elsewhere cannot outweigh several tokens
    for token in range(1, len(totals)):
        totals[token] += np.maximum.accumulate(totals[token - 1])
    moments = [focus.shape[1] - 1]
    for total in totals[::-1]:
        moments.append(int(total[: moments[-1] + 1].argmax()))
    return moments[:0:-1]


def _opens_word(text: str) -> bool:
    if text[0].isspace():
        return text.strip() not in ("?", "!", ":", ";", "»", "%")  # French puts a space before these
    return text[0].isalpha() and unicodedata.name(text[0], "").startswith(_UNSPACED)
