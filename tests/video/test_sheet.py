from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from longlook.errors import InputError
from longlook.video import Frame, contact_sheet


def frame(colour, size=(160, 90), position=0.0):
    return Frame(0.0, Image.new("RGB", size, colour), Path("a.mp4"), position)


def box_of(sheet, colour):
    rows, columns = np.nonzero((np.asarray(sheet) == colour).all(axis=2))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


sizes = st.tuples(st.integers(20, 200), st.integers(20, 200))


@given(st.lists(sizes, min_size=1, max_size=7), st.integers(1, 4), st.integers(32, 90))
def test_cells_are_whole_in_reading_order_and_keep_their_shape(shapes, columns, cell):
    colours = [(200, 30 * place, 7) for place in range(len(shapes))]
    sheet = contact_sheet(list(map(frame, colours, shapes)), columns=columns, cell=cell)
    rows = -(-len(shapes) // columns)
    for place, (colour, shape) in enumerate(zip(colours, shapes, strict=True)):
        left, top, right, bottom = box_of(sheet, colour)
        assert (right - left, bottom - top) == pytest.approx(
            [side * cell / max(shape) for side in shape], abs=1.5
        )
        assert (top * rows // sheet.height, (left + 1) * columns // sheet.width) == divmod(place, columns)


def test_labels_default_to_the_position_on_the_timeline():
    frames = [frame("red", position=75.0)]
    assert contact_sheet(frames) == contact_sheet(frames, ["1:15.0"]) != contact_sheet(frames, ["1:15.1"])


def test_a_long_label_shrinks_to_fit():
    frames, label = [frame("red")], "[AB] @36000.25s and "
    assert contact_sheet(frames, [label + "1"], cell=128) != contact_sheet(frames, [label + "2"], cell=128)


def test_none_is_a_black_cell():
    sheet = contact_sheet([frame("red"), None], cell=100)
    assert sheet.crop((sheet.width - 100, 0, sheet.width, sheet.height)).getbbox() is None


@pytest.mark.parametrize(
    "settings",
    [{"frames": []}, {"cell": 10**5}, {"cell": 0}, {"columns": 0}, {"columns": 10**6}, {"labels": []}],
)
def test_absurd_sheets_are_refused(settings):
    with pytest.raises(InputError):
        contact_sheet(**{"frames": [frame("red")], **settings})
