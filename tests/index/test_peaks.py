from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from longlook.index.peaks import peaks
from longlook.index.store import Timeline


@given(st.lists(st.tuples(st.integers(1, 8), st.integers(0, 5)), min_size=1, max_size=60), st.integers(0, 99))
def test_peaks_come_best_first_hold_their_best_frames_and_never_overlap(marks, seed):
    lengths, pictures = np.array(marks).T
    ends, rng = np.cumsum(lengths).astype(float), np.random.default_rng(seed)
    timeline = Timeline(ends - lengths, pictures, np.stack([np.eye(6)] * 2, axis=1))
    similarity = rng.uniform(0, 0.2, 6)[pictures]

    found = list(peaks(timeline, similarity, ends))

    heights = [similarity[peak.best[0]] for peak in found]
    assert heights[0] == similarity.max()
    assert heights == sorted(heights, reverse=True)
    assert all(peak.start <= timeline.times[mark] < peak.end for peak in found for mark in peak.best)
    assert all(a.end <= b.start for a, b in pairwise(sorted(found, key=lambda peak: peak.start)))


def test_events_that_score_much_like_a_still_cameras_backdrop_stay_apart():
    pictures = np.array([0] * 20 + [1] * 4 + [0] * 20 + [2] * 4 + [0] * 20)
    times = np.arange(len(pictures), dtype=float)
    timeline = Timeline(times, pictures, np.stack([np.eye(3)] * 2, axis=1))

    found = peaks(timeline, np.array([0.1, 0.104, 0.097])[pictures], times + 1)

    assert {(20, 24), (44, 48)} <= {(peak.start, peak.end) for peak in found}
