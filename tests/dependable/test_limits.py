"""Input past a limit in docs/limits.md is refused with that limit, before a model is called."""

from fractions import Fraction

import av
import pytest
from PIL import Image

import longlook
from longlook.errors import InputError
from longlook.evaluation.loading import load_questions
from longlook.paths import runs_folder
from tests.fakes import FakeModel


def two_frames(path, hours):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mjpeg", 1, width=32, height=32, pix_fmt="yuvj420p")
        for second in (0, hours * 3600):
            frame = av.VideoFrame.from_image(Image.new("RGB", (32, 32), "red"))
            frame.pts, frame.time_base = second, Fraction(1)
            file.mux(stream.encode(frame))
    return path


def hollow(path, size, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def test_duration(tmp_path):
    assert longlook.Video(two_frames(tmp_path / "long.mkv", 999)).frame_at("998h").time == 0
    with pytest.raises(InputError, match=r"1,001 hours .* limit is 1,000"):
        longlook.Video(two_frames(tmp_path / "longer.mkv", 1001))


def test_picture_size(tmp_path):
    path = hollow(tmp_path / "huge.y4m", 1000, b"YUV4MPEG2 W12000 H7000 F1:1 Cmono\nFRAME\n")
    with pytest.raises(InputError, match="12000 x 7000, over 80 megapixels"):
        longlook.Video(path)


def test_question_subtitles_and_options(squares, tmp_path):
    model = FakeModel(lambda request: "A")
    for limit, arguments in {
        "20,000 characters": {"question": "x" * 20_001},
        "2 to 26": {"question": "Which?", "options": list(map(str, range(27)))},
        "50 MB": {"question": "Why?", "subtitles": hollow(tmp_path / "a.srt", 50_000_001)},
    }.items():
        with pytest.raises(InputError, match=limit):
            longlook.ask(squares, strategy="uniform", model=model, **arguments)
    assert not model.requests
    assert not list(runs_folder().glob("*"))


def test_a_video_given_for_a_questions_file_is_not_read_into_memory(tmp_path):
    with pytest.raises(InputError, match="500 MB"):
        load_questions(hollow(tmp_path / "film.mp4", 500_000_001))
