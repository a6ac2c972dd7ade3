"""A damaged file gives what is readable, says what is not, and never passes off another picture."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

from longlook.errors import InputError, LonglookError
from longlook.times import parse_time
from longlook.video import DamageError, Video
from tests.video.media import COUNT, FPS, X264, byte_of, draw, number_in, wipe, write

SMALL_CLUSTERS = {"cluster_time_limit": "500"}
CONTAINERS = {
    "a.mp4": {"muxing": {"movflags": "faststart"}},
    "a.mkv": {"muxing": SMALL_CLUSTERS},
    "live.mkv": {"muxing": {**SMALL_CLUSTERS, "live": "1"}},
    "a.ts": {},
    "a.flv": {},
    "a.avi": {"codec": "mpeg4", "options": {"g": "25", "b": "600k"}},
}


def is_intact(frame, time):
    number = int(time * FPS)
    error = abs(np.asarray(frame.image, float) - draw(number))
    return number_in(frame.image) == number and error.mean() < 8


@pytest.mark.parametrize("name", CONTAINERS)
def test_damage_in_the_middle(name, tmp_path, notices):
    video = Video(wipe(write(tmp_path / name, **CONTAINERS[name]), 2.3, 3.5))
    for time in (0.5, 1.9, 4.02, 5.9):
        assert is_intact(video.frame_at(time), time)
    for time in (2.7, 3.1, 3.9):
        with pytest.raises(DamageError) as error:
            video.frame_at(time)
        start, end = map(parse_time, re.search(r"from (\S+) to (\S+)\. ", str(error.value)).groups())
        assert 2 <= start <= time <= end <= 4
    sampled = video.sample(30)
    assert 20 <= len(sampled) < 25
    assert all(is_intact(frame, frame.time + 0.01) for frame in sampled)
    assert len(notices) == 1
    assert re.search(rf"{name} is damaged from 0:02.\d to 0:04.0", notices[0])


def test_a_dropout_in_a_broadcast_is_not_a_still_picture(tmp_path):
    path = write(tmp_path / "a.ts")
    data = path.read_bytes()
    path.write_bytes(data[: byte_of(path, 2.3)] + data[byte_of(path, 4) :])
    video = Video(path)
    assert is_intact(video.frame_at(4.5), 4.5)
    with pytest.raises(DamageError):
        video.frame_at(3)


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_a_small_flaw_spoils_the_frames_that_are_built_on_it(tmp_path, filler):
    path = write(tmp_path / "a.mp4", options={**X264, "x264-params": "bframes=0"})
    data, place = bytearray(path.read_bytes()), byte_of(path, 2) + 300
    data[place : place + 400] = filler * 400
    path.write_bytes(data)
    with pytest.raises(DamageError, match=r"from 0:02\.0 to 0:03\.0"):
        Video(path).frame_at(2.6)


def test_a_frame_is_spoiled_by_a_later_one_that_it_is_built_on(tmp_path):
    path = write(tmp_path / "a.mp4", options={**X264, "crf": "1"})
    data, place = bytearray(path.read_bytes()), byte_of(path, 2.15) + 30
    data[place : place + 100] = b"Z" * 100
    path.write_bytes(data)
    assert is_intact(Video(path).frame_at(2.01), 2.01)
    with pytest.raises(DamageError):
        Video(path).frame_at(2.05)


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_cut_off_file_ends_where_its_data_ends(name, tmp_path, notices):
    path = write(tmp_path / name, **CONTAINERS[name])
    path.write_bytes(path.read_bytes()[: byte_of(path, 3.5) + 9])
    video = Video(path)
    assert video.duration == pytest.approx(3.5, abs=0.2)
    assert is_intact(video.frame_at(3.1), 3.1)
    with pytest.raises(InputError, match="past the end"):
        video.frame_at(5)
    if name in ("a.mp4", "a.mkv", "a.flv"):  # the others state no duration
        assert "cut off" in notices[0]


def test_an_mp4_that_lost_its_header_is_refused(tmp_path, plain):
    (tmp_path / "a.mp4").write_bytes(plain.read_bytes()[:9000])
    with pytest.raises(InputError, match="header is missing"):
        Video(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", CONTAINERS)
def test_random_damage_only_ever_raises_our_own_errors(name, tmp_path, notices):
    whole = write(tmp_path / name, numbers=range(COUNT // 2), sound=3, sound_codec="mp3", **CONTAINERS[name])
    for seed in range(12):
        chance, data = random.Random(seed), bytearray(whole.read_bytes())
        for _ in range(chance.choice((1, 5, 40))):
            place = int(len(data) * chance.random() ** 3)
            data[place : place + 8] = chance.randbytes(8)
        path = tmp_path / f"{seed}-{name}"
        path.write_bytes(data)
        with suppress(LonglookError), Video(path) as video:
            video.sample(9, size=32)
            video.frame_at(video.duration)
