import re
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from longlook.index.speech.cues import sentences
from longlook.models.embedded.voice import RATE, Phrase
from longlook.models.embedded.whisper.words import Word


def spoken(start, words, each=0.4):
    words = re.findall(r" \S+", f" {words}") if isinstance(words, str) else words
    phrase = Phrase(start, np.zeros(round((len(words) * each + 0.4) * RATE), np.float32))
    return {phrase: [Word(start + 0.3 + each * n, word, 0) for n, word in enumerate(words)]}


def texts(said):
    return [cue.text for cue in sentences(said)]


def test_a_cue_is_a_sentence():
    assert texts(spoken(0, "Dr. Lee paid 3.5 million, i.e. too much. Why? Nobody knows.")) == [
        "Dr. Lee paid 3.5 million, i.e. too much.",
        "Why?",
        "Nobody knows.",
    ]
    assert texts(spoken(0, ["你", "好。", "再", "见。"])) == ["你好。", "再见。"]


def test_a_sentence_goes_on_over_a_breath_but_not_over_a_silence():
    assert texts(spoken(0, "one two") | spoken(1.5, "three") | spoken(60, "four.")) == [
        "one two three",
        "four.",
    ]


def test_a_long_sentence_is_cut_at_its_comma():
    assert texts(spoken(0, "a " * 8 + "b, " + "c " * 12)) == ["a " * 8 + "b,", ("c " * 12).strip()]


@given(
    st.lists(st.sampled_from([" a", " Be.", " see,", " Do?"]), min_size=1, max_size=60), st.floats(0.05, 3)
)
def test_cues_hold_every_word_in_order_and_are_short(words, each):
    cues = sentences(spoken(5, words, each))
    assert " ".join(cue.text for cue in cues).split() == "".join(words).split()
    assert all(0 < cue.end - cue.start <= 7.02 for cue in cues)
    assert all(one.end <= following.start for one, following in pairwise(cues))
