"""The interface of one file: times, sampling, the cache, threads and bad input."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from longlook.errors import InputError
from longlook.video import Video, decoder, edits, reader, scan
from longlook.video.pool import PictureCache
from tests.video.media import COUNT, FPS, X264, number_in, write, write_sound


@pytest.fixture
def work(monkeypatch):
    """The packets that reach a decoder, each as whether it may be skipped."""
    fed, feed = [], decoder.Decoder._feed
    monkeypatch.setattr(
        decoder.Decoder, "_feed", lambda self, packet, skip: fed.append(skip) or feed(self, packet, skip)
    )
    return fed


def numbers(frames):
    return [number_in(frame.image) for frame in frames]


def test_frames_come_in_the_order_asked_with_their_own_times(plain):
    frames = Video(plain).frames_at(["0:05.5", 1.01, "2s", 1.01], size=80)
    assert numbers(frames) == [137, 25, 50, 25]
    assert [frame.time for frame in frames] == [frame.position for frame in frames] == [5.48, 1, 2, 1]
    assert {(frame.image.size, frame.image.mode, frame.video) for frame in frames} == {
        ((80, 48), "RGB", plain)
    }
    assert Video(plain).frames_at([]) == []


def test_a_frames_time_finds_that_frame_again(plain):
    video = Video(plain)
    assert numbers(video.frames_at([number / FPS for number in range(COUNT)])) == list(range(COUNT))


@given(st.integers(1, 200), st.floats(0, 5), st.floats(0.01, 1))
def test_a_sample_has_one_frame_from_each_cell_whatever_is_cached(plain, n, start, share):
    end = start + (6 - start) * share
    video, step = Video(plain), (end - start) / n
    frames = video.sample(n, start, end, size=80)
    times = [frame.time for frame in frames]
    assert times == sorted(set(times))
    assert numbers(frames) == [round(time * FPS) for time in times]
    assert start - 1 / FPS <= times[0] <= times[-1] < end
    if step >= 1 / FPS:
        assert [math.floor((time - start + 2e-6) / step) for time in times] == list(range(n))
    video.frames_at([start, end], size=80)
    assert [frame.time for frame in video.files[0].sample(n, start, end, 80, keep=False)] == times


def test_a_sparse_sample_decodes_keyframes_alone(plain, work):
    assert numbers(Video(plain).sample(2, 0.3, 5.7)) == [50, 100]
    assert len(work) == 2


def test_frames_on_the_way_are_skipped_and_none_after_is_decoded(plain, work):
    assert numbers(Video(plain).frames_at([1.8, 4.8])) == [45, 120]
    assert work.count(False) == 2
    assert len(work) <= 2 * 21


def test_reading_on_does_not_start_again_from_a_distant_keyframe(tmp_path, work):
    file = Video(write(tmp_path / "a.mp4", options={**X264, "g": "999"})).files[0]
    frames = [frame for second in range(6) for frame in file.sample(2, second, second + 1, keep=False)]
    assert numbers(frames) == [round(frame.time * FPS) for frame in frames]
    assert len(work) <= COUNT


def test_stepping_through_frames_decodes_each_once(tmp_path, work):
    video = Video(write(tmp_path / "a.mp4", options={**X264, "g": "999"}))
    assert [number_in(video.frame_at(number / FPS).image) for number in range(40, 100)] == list(
        range(40, 100)
    )
    assert len(work) < 130


def test_no_view_is_decoded_twice_even_by_parallel_workers(plain, work):
    times = [0.5, 1.7, 3.3, 5.9]
    Video(plain).frames_at(times)
    once = len(work)
    video = Video(plain)
    with ThreadPoolExecutor(8) as workers:
        seen = list(workers.map(lambda _: numbers(video.frames_at(times)), range(16)))
    assert seen == [[12, 42, 82, 147]] * 16
    assert len(work) == 2 * once


def test_parallel_workers_get_their_own_frames_while_the_video_is_closed_under_them(plain):
    video = Video(plain)

    def look(number):
        if number % 10 == 0:
            video.close()
        return number_in(video.frame_at(number / FPS, size=80 + number).image)

    with ThreadPoolExecutor(8) as workers:
        assert list(workers.map(look, range(COUNT))) == list(range(COUNT))


def test_drawing_on_a_frame_does_not_change_the_cache(plain):
    video = Video(plain)
    for _ in range(3):
        image = video.frame_at(2).image
        assert number_in(image) == 50
        image.paste("black", (0, 0, *image.size))


def test_keep_false_leaves_the_cache_alone(plain, monkeypatch):
    monkeypatch.setattr(reader, "pictures", None)
    assert len(Video(plain).files[0].sample(12, keep=False)) == 12


def test_the_cache_forgets_the_least_recently_used():
    cache, image = PictureCache(limit=130_000), Image.new("RGB", (100, 100))
    for key in "abcad":
        cache.get(key) or cache.put(key, (0, image))
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]


def test_a_scan_is_remembered_across_a_rename_and_repeated_if_it_is_spoiled(tmp_path, home, monkeypatch):
    scans, read_through = [], scan._read_through
    monkeypatch.setattr(scan, "_read_through", lambda demuxer: scans.append(1) or read_through(demuxer))
    Video(write(tmp_path / "a.ts")).close()
    path = (tmp_path / "a.ts").rename(tmp_path / "b.ts")
    assert (number_in(Video(path).frame_at(3).image), len(scans)) == (75, 1)
    next(home.rglob("*.npz")).write_bytes(b"PK\3\4")
    assert (number_in(Video(path).frame_at(3).image), len(scans)) == (75, 2)


def test_an_ordinary_edit_list_is_seen_to_cut_nothing(plain):
    with av.open(plain, container_options={"advanced_editlist": "0"}) as container:
        assert edits.cut_nothing(edits.single_edits(plain), container)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_file_with_an_index_is_not_scanned(name, tmp_path, home):
    Video(write(tmp_path / name))
    assert not list(home.rglob("*.npz"))


@pytest.mark.parametrize(
    ("stated", "clock"),
    [("2024-05-01T10:00:00Z", datetime(2024, 5, 1, 10, 0, 2, tzinfo=UTC)), ("1970-01-01T00:00:01Z", None)],
)
def test_the_wall_clock_is_the_stated_start_plus_the_time(tmp_path, stated, clock):
    path = write(
        tmp_path / "a.mp4", prepare=lambda stream: stream.container.metadata.update(creation_time=stated)
    )
    assert Video(path).frame_at(2.01).clock == clock


def test_android_states_when_the_recording_ended(tmp_path):
    tags = {"creation_time": "2024-05-01T10:00:06Z", "com.android.version": "14"}
    path = write(
        tmp_path / "a.mp4",
        muxing={"movflags": "use_metadata_tags"},
        prepare=lambda stream: stream.container.metadata.update(tags),
    )
    assert Video(path).frame_at(0).clock == datetime(2024, 5, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda video: video.frame_at(7), "0:07.0 is past the end, at 0:06.0"),
        (lambda video: video.frame_at(-1), "not a time"),
        (lambda video: video.frame_at(math.nan), "not a time"),
        (lambda video: video.frame_at(1, size=0), "not a size"),
        (lambda video: video.sample(0), "Ask for 1 to"),
        (lambda video: video.sample(10**6), "Ask for 1 to"),
        (lambda video: video.sample(4, 3, 2), "start before the end"),
        (lambda video: video.sample(4, 3, 9), "past the end"),
        (lambda video: video.frames_at(1 for _ in range(10**12)), "fill the memory"),
    ],
)
def test_bad_requests(plain, ask, message):
    with pytest.raises(InputError, match=message):
        ask(Video(plain))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.mp4", lambda path: None, "Cannot open .*a.mp4: .* Check the path"),
        ("a.mp4", lambda path: path.touch(), "is empty"),
        ("a.mp4", lambda path: path.write_text("words " * 999), "not a video"),
        ("a.txt", lambda path: path.write_text("words " * 999), "not a video"),
        ("a.m4a", write_sound, "sound but no picture"),
        ("a.aac", write_sound, "sound but no picture"),
        *(
            (f"100%d.{kind}", lambda path: Image.new("RGB", (64, 64)).save(path), "still picture")
            for kind in ("jpg", "png", "gif", "webp")
        ),
    ],
)
def test_bad_files(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(InputError, match=message):
        Video(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(InputError, match="not a file"):
        Video(tmp_path / "a.mp4")
