import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook import InputError, spans
from longlook.times import format_time, parse_time


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("75", 75),
        (" 1:15 ", 75),
        ("90:00", 5400),
        ("01:01:15.5", 3675.5),
        ("00:01:15,500", 75.5),
        ("1h5m", 3900),
        ("1H 5min 3.5s", 3903.5),
        (".5", 0.5),
    ],
)
def test_times_as_people_type_them(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "soon", "-5", "1:75", "1:60:00", "1,500", "1h5", "nan", float("inf"), -1]
)
def test_what_is_not_a_time_is_refused(text):
    with pytest.raises(InputError, match="not a time"):
        parse_time(text)


@given(st.floats(0, 1e6), st.integers(0, 3))
def test_a_printed_time_reads_back(seconds, decimals):
    assert parse_time(format_time(seconds, decimals)) == pytest.approx(seconds, abs=0.51 * 10**-decimals)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 9))), st.integers(0, 30), st.integers(30, 60))
def test_merged_and_clipped_spans_cover_the_same_seconds(pieces, start, end):
    result = spans.clip(spans.merge((first, first + length) for first, length in pieces), start, end)
    seconds = {s for first, length in pieces for s in range(first, first + length) if start <= s < end}
    assert [s for span in result for s in range(*span)] == sorted(seconds)
    assert spans.length(result) == len(seconds)
