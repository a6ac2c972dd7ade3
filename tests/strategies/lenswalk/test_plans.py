"""From a tool's arguments to frames, and from looks to a pattern."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.models import ToolCall
from longlook.run.replies import read_action
from longlook.strategies.lenswalk.memory import capped
from longlook.strategies.lenswalk.patterns import pattern
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import TOOLS
from tests.strategies.lenswalk.players import focus, interval, scan, stitch

CAPS = {"scan": 180, "focus": 32, "stitch": 128}


def planned(call, frames_left=1000):
    action = read_action(list(TOOLS.values()), ToolCall(call[0], json.dumps(call[1])))
    return action.plan((0, 3600), Settings(), frames_left)


@pytest.mark.parametrize(
    ("call", "pieces"),
    [
        (focus(10, 20), [(10, 20, 10)]),
        (focus(-5, 4, fps=0, max_total_frames=None), [(0, 4, 4)]),
        (focus(0, 100, max_total_frames=500), [(0, 100, 32)]),
        (focus(0, 100, max_total_frames=5), [(0, 100, 5)]),
        (scan(0, 80, num_slices=2), [(0, 40, 10), (40, 80, 10)]),
        (scan(0, 100, slice_duration_sec=40, num_slices=None), [(0, 40, 10), (40, 80, 10), (80, 100, 5)]),
        (scan(0, 9999, num_slices=2), [(0, 1800, 90), (1800, 3600, 90)]),
        (scan(0, 90, slice_duration_sec=1, max_total_frames=2), [(0, 45, 1), (45, 90, 1)]),
        (stitch((50, 54), (10, 12), (4000, 4001)), [(10, 12, 2), (50, 54, 4)]),
        (stitch(segments=[interval(0, 10), interval(8, 12, fps=4)]), [(0, 8, 8), (8, 12, 16)]),
        (
            stitch((10, 14), (18, 99), global_interval=interval(0, 20)),
            [(0, 10, 5), (10, 14, 4), (14, 18, 2), (18, 20, 2)],
        ),
        (stitch(segments=[interval(0, 100), interval(200, 300, fps=3)]), [(0, 100, 32), (200, 300, 96)]),
    ],
)
def test_sampling(call, pieces):
    assert list(planned(call).pieces) == pieces


@pytest.mark.parametrize(
    "call",
    [focus(9, 3), scan(0, 9), scan(0, 9, num_slices=1, slice_duration_sec=3), stitch(), stitch((4000, 4001))],
)
def test_invalid_calls(call):
    with pytest.raises(ValueError):
        planned(call)


starts = st.floats(-100, 3599)
stretches = st.builds(lambda start, length: (start, max(0, start) + length), starts, st.floats(0.01, 5000))
rates = st.none() | st.floats(allow_nan=False, allow_infinity=False)
segments = st.builds(lambda span, fps: interval(*span, fps=fps), stretches, rates)
calls = st.one_of(
    st.builds(lambda span, fps: focus(*span, fps=fps), stretches, rates),
    st.builds(lambda span, fps, n: scan(*span, fps=fps, num_slices=n), stretches, rates, st.integers(1)),
    st.builds(lambda span, width: scan(*span, slice_duration_sec=width), stretches, st.floats(1e-300, 1e300)),
    st.builds(
        lambda listed, whole: stitch(segments=listed, global_interval=whole),
        st.lists(segments, min_size=1, max_size=5),
        st.sampled_from([None, interval(0, 3600)]),
    ),
)


@given(calls, st.integers(11, 300))
def test_caps_are_hard_and_every_piece_gets_a_frame(call, frames_left):
    look = planned(call, frames_left)
    assert look.frames <= min(CAPS[look.tool], frames_left)
    assert all(0 <= start < end <= 3600 and frames >= 1 for start, end, frames in look.pieces)
    assert all(first.end <= then.start for first, then in pairwise(look.pieces))


tables = st.dictionaries(
    st.sampled_from("abcdefghijklmnopqrstuvwxyz"), st.sampled_from([{}, {"description": []}])
)


@given(tables, tables)
def test_the_table_holds_fifteen_and_prefers_what_changed(old, new):
    table = capped(old, new)
    assert len(table) == min(15, len(new)) and all(table[name] == new[name] for name in table)
    changed = [name for name in new if new[name] != old.get(name)]
    assert set(changed[:15]) <= table.keys()


WIDE = scan(0, 1000, num_slices=4)


@pytest.mark.parametrize(
    ("trace", "name"),
    [
        ([focus(0, 20)], "direct inquiry"),
        ([focus(0, 20), focus(500, 520)], "direct inquiry"),
        ([WIDE, focus(100, 120)], "progressive zoom-in"),
        ([WIDE, scan(1000, 2000, num_slices=4), focus(100, 120)], "scope partitioning"),
        ([WIDE, focus(100, 120), stitch((100, 110), (700, 710))], "integrative verify"),
        ([WIDE, focus(100, 120), focus(300, 400)], "strategic reflection"),
        ([WIDE, focus(100, 120), focus(2000, 2010)], "strategic reflection"),
        ([WIDE, focus(100, 120), focus(101, 121), focus(100, 120)], "static repetition"),
        ([focus(0, 4), focus(0, 4, fps=2), focus(0, 4, fps=4)], "unclassified"),
    ],
)
def test_patterns(trace, name):
    assert pattern([planned(call) for call in trace]) == name
