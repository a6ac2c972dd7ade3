from itertools import accumulate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.index import per_file


@given(st.lists(st.floats(0.1, 4000), min_size=1, max_size=8), st.data())
def test_a_range_between_edges_takes_just_those_files_and_joins_up_again(durations, data):
    edges = list(accumulate(durations, initial=0.0))
    files = [SimpleNamespace(offset=edges[n], duration=duration) for n, duration in enumerate(durations)]
    first = data.draw(st.integers(0, len(files) - 1))
    last = data.draw(st.integers(first + 1, len(files)))
    parts = per_file.split(files, edges[first], edges[last])
    assert [file for file, _ in parts] == files[first:last]
    (joined,) = per_file.join((file, [span]) for file, span in parts)
    assert joined == pytest.approx((edges[first], edges[last]))
