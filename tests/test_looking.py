"""The geometry of sheets and crops."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from longlook import looking
from longlook.errors import InputError
from longlook.video import Frame, Video, pool

SIZES = st.sampled_from([(1920, 1080), (1080, 2400), (640, 640), (3840, 1080), (160, 96), (96, 700)])
FRACTIONS = st.floats(0, 1)


def frame(image, time=0.0):
    return Frame(time, image, Path("a.mp4"), time)


@given(SIZES, st.integers(1, 64), st.integers(512, 1568))
def test_a_sheet_fits_and_shows_every_frame_undistorted_in_reading_order(size, count, side):
    size = tuple(length // max(1, count // 8) for length in size)
    colours = [(255, 4 * number, 0) for number in range(count)]
    frames = [frame(Image.new("RGB", size, colour)) for colour in colours]
    image = looking.side_by_side(frames, side).image
    assert max(image.size) <= side
    pixels = np.asarray(image)
    cells = np.where((pixels[..., 0] == 255) & (pixels[..., 2] == 0), pixels[..., 1], 255)
    corners = []
    for number in (0, count // 2, count - 1):
        rows, columns = (np.flatnonzero((cells == 4 * number).any(axis)) for axis in (1, 0))
        scale = max(len(columns), len(rows)) / max(size)
        assert (len(columns), len(rows)) == pytest.approx((size[0] * scale, size[1] * scale), abs=1)
        corners.append((rows[0], columns[0]))
    assert corners == sorted(corners)


@given(SIZES, st.integers(1, 36))
def test_a_sheet_uses_the_room_that_it_has(size, count):
    image = Image.new("RGB", tuple(length * 600 // max(size) for length in size))
    assert max(looking.side_by_side([frame(image)] * count, 600).image.size) > 0.8 * 600


@given(st.floats(0, 590), st.floats(0.1, 600), st.integers(1, 16))
def test_a_sheet_names_the_frames_of_its_stretch(squares, start, length, count):
    end = min(600, start + length)
    times = [each.position for each in looking.sheet(Video(squares), (start, end), count, 400).frames]
    assert 1 <= len(times) <= count
    assert times == sorted(set(times))
    assert start - 0.5 <= times[0] <= times[-1] < end  # a frame lasts half a second


@given(FRACTIONS, FRACTIONS, FRACTIONS, FRACTIONS, st.integers(16, 800))
def test_a_crop_shows_its_box(a, b, c, d, side):
    (left, right), (top, bottom) = sorted((a, c)), sorted((b, d))
    assume(left < right and top < bottom)
    rows, columns = np.mgrid[:200, :250].astype(np.uint8)
    whole = frame(Image.fromarray(np.dstack([columns, rows, rows])), 7.0)
    part = looking.crop(whole, (left, top, right, bottom), side)
    assert (part.time, max(part.image.size) <= side) == (7.0, True)
    middle = np.asarray(part.image).mean(axis=(0, 1))[:2] + 0.5
    assert middle == pytest.approx([125 * (left + right), 100 * (top + bottom)], abs=1.5)


@pytest.mark.parametrize("box", [(0, 0, 640, 360), (0.5, 0, 0.5, 1), (-0.1, 0, 1, 1), (0, 0, 1, np.nan)])
def test_what_is_no_box_is_refused(box):
    with pytest.raises(InputError, match="fractions"):
        looking.crop(frame(Image.new("RGB", (64, 36))), box, 100)


def test_a_sheet_does_not_wait_for_other_decoding(squares):
    with ThreadPoolExecutor(1) as thread, ExitStack() as busy:
        for _ in range(pool.CORES):
            busy.enter_context(pool.cores.get())
        assert len(thread.submit(looking.sheet, Video(squares), (0, 600), 4, 400).result(20).frames) == 4
