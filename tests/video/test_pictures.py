"""Colour, shape and size."""

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc
from hypothesis import given
from hypothesis import strategies as st

from longlook.video import Video
from longlook.video.picture import shrunk
from tests.video.media import FPS, HEIGHT, PATCH, WIDTH, draw, patch_in, write

MATRICES = {"ITU709": 1, None: 2, "ITU601": 6, "BT2020": 9}


def tagged(**tags):
    def prepare(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return prepare


@pytest.mark.parametrize("size", [None, 80])
@pytest.mark.parametrize(
    ("scale", "matrix", "stated", "levels"),
    [
        (1, "ITU709", "ITU709", ColorRange.MPEG),
        (1, "ITU709", "ITU709", ColorRange.JPEG),
        (1, "BT2020", "BT2020", ColorRange.MPEG),
        (8, "ITU601", "ITU601", ColorRange.MPEG),
        (1, "ITU601", None, ColorRange.MPEG),
        (8, "ITU709", None, ColorRange.MPEG),
    ],
)
def test_colours_come_back_as_they_went_in(tmp_path, scale, matrix, stated, levels, size):
    path = write(
        tmp_path / "a.mp4",
        options={"crf": "8", "preset": "ultrafast"},
        numbers=range(2),
        paint=lambda number: draw(number).repeat(scale, 0).repeat(scale, 1),
        prepare=tagged(colorspace=MATRICES[stated], color_range=levels),
        dst_colorspace=matrix,
        dst_color_range=levels,
    )
    assert patch_in(Video(path).frame_at(0, size).image) == pytest.approx(PATCH, abs=4)


@pytest.mark.parametrize("times", [[3.0], [3.0, 5.0]])
def test_a_frame_does_not_depend_on_which_part_of_a_joined_file_was_read_before(tmp_path, times):
    parts = [tagged(), tagged(), tagged(), tagged(colorspace=9, color_range=ColorRange.JPEG)]
    pieces = [write(tmp_path / f"{n}.ts", numbers=range(50), prepare=tags) for n, tags in enumerate(parts)]
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(piece.read_bytes() for piece in pieces))
    video = Video(joined)
    video.frames_at([6.5, 7.5][: len(times)])
    assert [frame.image for frame in video.frames_at(times)] == [
        f.image for f in Video(joined).frames_at(times)
    ]


# Black, 18% grey, diffuse white and BT.709 green at that white, as ITU-R BT.2408 and BT.2087 give them.
@pytest.mark.parametrize(
    ("transfer", "signal"),
    [
        (ColorTrc.SMPTE2084, [(0, 0, 0), (0.38,) * 3, (0.58,) * 3, (0.468, 0.572, 0.347)]),
        (ColorTrc.ARIB_STD_B67, [(0, 0, 0), (0.38,) * 3, (0.75,) * 3, (0.527, 0.745, 0.273)]),
    ],
)
def test_hdr_is_not_washed_out(tmp_path, transfer, signal):
    bars = (np.array([signal]) * 255).round().astype(np.uint8).repeat(32, 0).repeat(32, 1)
    path = write(
        tmp_path / "a.mp4",
        options={"crf": "4"},
        numbers=range(2),
        pixels="yuv420p10le",
        paint=lambda number: bars,
        prepare=tagged(colorspace=9, color_trc=transfer, color_primaries=ColorPrimaries.BT2020),
        dst_colorspace="BT2020",
    )
    black, grey, white, green = np.asarray(Video(path).frame_at(0).image)[16, 16::32]
    assert black.max() < 5
    assert grey == pytest.approx([110] * 3, abs=10)
    assert white.min() > 220
    assert green[1] > 220
    assert max(green[0], green[2]) < 65


def test_interlaced_motion_is_not_combed(tmp_path):
    def two_moments(number):
        picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        picture[0::2, 20:60] = picture[1::2, 90:130] = 220
        return picture

    path = write(
        tmp_path / "a.ts", options={"crf": "8", "x264-params": "tff=1"}, paint=two_moments, numbers=range(FPS)
    )
    with av.open(path) as container:
        woven = next(container.decode(video=0)).to_image()

    def combing(image):
        return abs(np.diff(np.asarray(image, float)[4:-4], axis=0)).mean()

    assert combing(Video(path).frame_at(0.5).image) < combing(woven) / 20


@given(st.integers(1, 8192), st.integers(1, 8192), st.integers(1, 10000))
def test_size_is_the_longest_side_and_only_shrinks(width, height, size):
    new_width, new_height = shrunk(width, height, size)
    assert max(new_width, new_height) == min(size, max(width, height))
    assert min(new_width, new_height) >= 1
    assert abs(new_width * height - new_height * width) <= max(width, height)
