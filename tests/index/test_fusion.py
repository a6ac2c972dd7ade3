import time
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.index import Moment
from longlook.index.fusion import fuse


def seen(start, end, score):
    middle = (start + end) / 2
    return Moment(middle, Path("a.mp4"), start, end, score, score < 0.05, middle)


def worded(source, start, end, score):
    quote = f"{source} at {start}"
    return Moment(start, Path("a.mp4"), start, end, score, score < 0.2, start, matched=(source,), quote=quote)


def test_matches_at_one_place_become_one_moment_that_beats_a_single_better_one():
    words = [
        worded("speech", 500, 504, 0.8),
        worded("screen", 100, 140, 0.7),
        worded("speech", 110, 114, 0.6),
    ]
    best, second = fuse([], words)
    assert (best.time, best.matched, best.quote) == (100, ("screen", "speech"), "screen at 100")
    assert best.score == pytest.approx(0.88)
    assert second == words[0]


def test_words_pin_down_a_long_picture_match_and_each_place_keeps_its_own():
    found = fuse([seen(0, 3600, 0.9)], [worded("speech", 200, 204, 0.7), worded("screen", 900, 930, 0.6)])
    assert [(m.time, m.matched) for m in found] == [(200, ("picture", "speech")), (900, ("screen",))]


def test_slides_that_all_fit_do_not_bury_the_words():
    slides = [seen(60 * n, 60 * n + 30, 0.9 - n / 100) for n in range(20)]
    assert fuse(slides, [worded("speech", 2000, 2004, 0.5)])[0].time == 2000


def test_stray_words_neither_displace_nor_cut_a_picture_that_stands_out():
    pictures = [seen(0, 10, 0.1), *(seen(100 * n, 100 * n + 9, 0.001) for n in range(1, 20))]
    assert fuse(pictures, [worded("screen", 50, 60, 0.5), worded("speech", 6, 8, 0.1)])[0] == pictures[0]


def test_a_logo_does_not_move_a_picture_to_where_it_came_on():
    best = fuse([seen(500, 510, 0.9)], [worded("screen", 0, 3600, 0.4)])[0]
    assert (best.time, best.matched) == (505, ("picture", "screen"))


stretches = st.tuples(st.integers(0, 60), st.integers(0, 30), st.floats(0.01, 0.99))


@given(
    st.lists(st.floats(0, 1), max_size=10),
    st.lists(st.tuples(st.sampled_from(["speech", "screen"]), stretches), min_size=1, max_size=12),
)
def test_moments_hold_their_time_never_overlap_and_keep_a_sound_match(scores, words):
    pictures = sorted((seen(8 * n, 8 * n + 7, s) for n, s in enumerate(scores)), key=lambda m: -m.score)
    words = [worded(source, start, start + length, score) for source, (start, length, score) in words]
    found = fuse(pictures, words)
    assert all(m.start <= m.time <= m.end and len(set(m.matched)) == len(m.matched) for m in found)
    assert all(a.end <= b.start for a, b in pairwise(sorted(found, key=lambda m: m.time)))
    assert all((m.quote is None) == (m.matched == ("picture",)) for m in found)
    assert all(m.weak for m in found) == all(m.weak for m in pictures + words)


def test_ten_thousand_matches_are_fused_quickly():
    pictures = [seen(4 * n, 4 * n + 3, 0.9 / (n + 1)) for n in range(10_000)]
    began = time.process_time()
    assert len(fuse(pictures, [worded("speech", 20 * n, 20 * n + 2, 0.5) for n in range(2000)])) == 10_000
    assert time.process_time() - began < 5
