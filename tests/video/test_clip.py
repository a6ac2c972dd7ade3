import av
import pytest

from longlook.errors import InputError
from longlook.video import Video, clip
from tests.video.media import number_in, sound_of, write
from tests.video.test_awkward import KINDS


def played(path):
    with av.open(path) as container:
        return {number_in(frame.to_image()): frame.time for frame in container.decode(video=0)}


@pytest.mark.parametrize(
    ("name", "settings", "suffix"),
    [
        ("a.mp4", {}, ".mp4"),
        ("a.mkv", {"sound_codec": "libopus"}, ".mkv"),
        (
            "a.ts",
            {"sound_codec": "ac3", "muxing": {"output_ts_offset": "900", "max_delay": "700000"}},
            ".mov",
        ),
        ("a.avi", {"sound_codec": "pcm_s16le", "codec": "mpeg4", "options": {"b": "600k"}}, ".mp4"),
    ],
)
def test_a_clip_holds_the_moment_with_its_sound_in_step(tmp_path, monkeypatch, name, settings, suffix):
    monkeypatch.setattr(clip, "_PIXELS_AT_ONCE", 200_000)
    path = Video(write(tmp_path / name, sound=6, **settings)).clip(2.3, "0:04.3", tmp_path / f"out{suffix}")
    frames = played(path)
    assert list(frames) == list(range(57, 108))
    assert sound_of(path) == pytest.approx((frames[75], frames[75] + 0.5), abs=0.03)
    assert Video(path).duration == pytest.approx(2, abs=0.05)


def test_sound_that_outlasts_or_precedes_the_picture_is_kept(tmp_path):
    for name, numbers in (("early.mov", range(25)), ("late.mov", range(125, 150))):
        video = Video(write(tmp_path / name, numbers=numbers, sound=6))
        assert sound_of(video.clip(2, 4, tmp_path / "out.mp4")) == pytest.approx((1, 1.5), abs=0.03)


@pytest.mark.parametrize(
    "name", ["turned-90.mov", "anamorphic.mp4", "size-changes.ts", "bare-reordered.h264"]
)
def test_a_clip_of_an_awkward_file_is_an_ordinary_one(tmp_path, name):
    KINDS[name](tmp_path / name)
    assert list(played(Video(tmp_path / name).clip(2.6, 3.4, tmp_path / "out.mp4"))) == list(range(65, 85))


@pytest.mark.parametrize(("start", "expected"), [(3, [63]), (2.3, [56, 63])])
def test_a_still_picture_lasts_to_the_end_of_the_clip(tmp_path, start, expected):
    KINDS["stills.mp4"](tmp_path / "a.mp4")
    path = Video(tmp_path / "a.mp4").clip(start, 4.5, tmp_path / "out.mp4")
    assert list(played(path)) == expected
    assert Video(path).duration == pytest.approx(4.5 - start, abs=0.05)


def test_a_clip_is_never_written_over_its_source(tmp_path):
    source = write(tmp_path / "a.mp4")
    before = source.read_bytes()
    with pytest.raises(InputError, match="the video itself"):
        Video(source).clip(1, 2, tmp_path / "." / "a.mp4")
    assert source.read_bytes() == before


@pytest.mark.filterwarnings("error")
def test_no_library_warns_while_a_file_is_opened_read_and_cut(plain, tmp_path):
    assert Video(Video(plain).clip(1, 2, tmp_path / "a.mkv")).frame_at(0.5).time > 0.4
