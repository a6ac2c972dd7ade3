import asyncio
import shutil
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import longlook
from longlook import Video, events
from longlook.drawing import Visit, balloon, boat, bus, lakeside, write_video
from longlook.index import PictureIndex
from longlook.times import format_time
from tests.fakes import COLOURS, colours_in, squares_video

find = partial(longlook.find, sources=["picture"])


def still_camera(path, seconds, overlay):
    """With a large clock, sensor noise, light that drifts by a third, and a keyframe every 10 s."""
    rng, scene, font = np.random.default_rng(0), lakeside([])(0), ImageFont.load_default(24)
    grain = rng.normal(0, 6, (7, 360, 640, 1)).astype(np.float32)

    def draw(time):
        image = scene.copy()
        overlay(ImageDraw.Draw(image), time)
        light = np.float32(0.9 + 0.15 * np.sin(time / 50))
        image = Image.fromarray(
            (np.asarray(image) * light + grain[int(time) % 7]).clip(0, 255).astype(np.uint8)
        )
        ImageDraw.Draw(image).text((360, 10), f"2026-05-04 {format_time(36000 + time)}", "white", font)
        return image

    return write_video(path, draw, seconds)


def box(canvas, colour, left, top, side):
    canvas.rectangle((left, top, left + side - 1, top + side - 1), COLOURS[colour])


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    def overlay(canvas, time):
        if 119 <= time < 121:  # across the edge of a chunk
            box(canvas, "green", 100, 100, 150)
        if 64 <= time < 66:
            box(canvas, "blue", 411, 207, 48)  # 1% of the picture
        if time >= 187:
            box(canvas, "red", 93, 290, 48)

    return still_camera(tmp_path_factory.mktemp("camera") / "camera.mp4", 300, overlay)


def test_brief_and_small_events_are_caught_without_embedding_the_clock_noise_or_light(camera, search_model):
    found = [find(camera, colour, top=1)[0] for colour in ("green", "blue", "red")]
    assert [(moment.start, moment.end) for moment in found] == [(118.5, 121), (63.5, 66), (186.5, 300)]
    assert search_model.embedded <= 15


def test_a_small_change_costs_only_its_crop(tmp_path, search_model):
    def overlay(canvas, time):
        if time >= 20:
            box(canvas, "blue", 411, 207, 48)

    (moment,) = find(still_camera(tmp_path / "camera.mp4", 40, overlay), "blue", top=1)
    assert (moment.time, moment.weak, search_model.embedded) == (20, False, 2)


def test_a_thing_that_returns_after_a_few_seconds_is_found_twice(tmp_path, search_model):
    moments = find(squares_video(tmp_path / "twice.mp4", 60, [("red", 20, 24), ("red", 30, 34)]), "red")
    assert sorted(round(moment.time) for moment in moments if not moment.weak) == [20, 30]


def test_a_brief_cut_is_caught_in_footage_that_never_stops_moving(tmp_path, search_model):
    texture = Image.fromarray(np.random.default_rng(0).integers(60, 160, (9, 160), np.uint8))
    texture = texture.resize((3200, 180), Image.Resampling.BICUBIC).convert("RGB")

    def pan(time):
        view = texture.crop((time * 10, 0, time * 10 + 320, 180))
        return Image.new("RGB", view.size, COLOURS["red"]) if 83.3 <= time < 85.3 else view

    (moment,) = find(write_video(tmp_path / "pan.mp4", pan, 120, fps=3), "red", top=1)
    assert 83.3 <= moment.time < 85.3
    assert search_model.embedded <= 30


def test_moments_are_distinct_and_a_weak_best_match_is_called_weak(tmp_path, search_model, caplog):
    squares = [("red", 20, 30), ("red", 32, 50), ("blue", 50, 60), ("red", 200, 204)]
    path = squares_video(tmp_path / "squares.mp4", 300, squares)
    moments = find(path, "red")
    assert sorted((round(m.start), round(m.end)) for m in moments if not m.weak) == [(20, 50), (200, 204)]
    assert all(colours_in(Video(path).frame_at(m.time).image) == ["red"] for m in moments[:2])
    assert not caplog.text

    assert find(path, "green")[0].weak
    assert "best match is weak" in caplog.text


def test_a_cancelled_build_resumes_and_a_renamed_file_keeps_its_index(squares, tmp_path, search_model):
    async def build(path, stop_at=None):
        index, chunks = PictureIndex(Video(path)), []

        def listener(event):
            if event.data["done"] < event.data["total"]:
                chunks.append(event.data["done"])
                if len(chunks) == stop_at:
                    task.cancel()

        with events.listen(listener):
            task = asyncio.create_task(index.build())
        await asyncio.wait([task])
        return chunks, index.covered()

    assert asyncio.run(build(squares, stop_at=3)) == ([0, 1, 2], [(0, 240)])
    assert asyncio.run(build(squares)) == ([2, 3, 4, *range(5)], [(0, 600)])
    assert asyncio.run(build(shutil.copy(squares, tmp_path / "other name.mp4"))) == ([], [(0, 600)])


def test_two_searches_at_once_share_the_work(squares, search_model):
    async def both():
        return await asyncio.gather(
            *(longlook.find_async(squares, "red", top=1, sources=["picture"]) for _ in range(2))
        )

    first, second = asyncio.run(both())
    assert first == second
    assert search_model.embedded == 2


def test_only_the_range_asked_for_is_indexed_and_searched(squares, search_model):
    assert longlook.build_index(squares, sources=["picture"], start="6:00", end=420) == [(360, 420)]
    assert find(squares, "red", start=405, end=407)[0].start == 405
    assert all(
        m.weak and 360 <= m.start <= m.time < m.end <= 400 for m in find(squares, "red", start=360, end=400)
    )


def test_running_out_of_time_says_how_much_can_be_searched(squares, search_model, caplog):
    assert find(squares, "red", max_seconds=0) == []
    assert "Of 10:00, these can be searched: picture 0:00" in caplog.text


def test_in_a_folder_no_moment_or_clip_crosses_files(tmp_path, search_model):
    squares_video(tmp_path / "cam2.mp4", 30, [("red", 25, 30)])
    squares_video(tmp_path / "cam10.mp4", 30, [("red", 0, 4)])
    moments = sorted(find(tmp_path, "red", top=2, clips=tmp_path / "out"), key=lambda m: m.position)
    assert [(m.video.name, round(m.start), round(m.end), m.position - m.time) for m in moments] == [
        ("cam2.mp4", 25, 30, 0),
        ("cam10.mp4", 0, 4, 30),
    ]
    for moment in moments:
        assert {tuple(colours_in(frame.image)) for frame in Video(moment.clip).sample(12)} == {(), ("red",)}


@pytest.mark.real_models
def test_the_real_model_finds_a_two_second_event_and_a_change_in_one_percent(tmp_path):
    visits = [Visit(balloon, "red", 34, 2), Visit(boat, "white", 71, 2), Visit(bus, "yellow", 103, 2)]

    def overlay(canvas, time):
        for visit in visits:
            if 0 <= time - visit.start < visit.seconds:
                visit.shape(canvas, 300, visit.colour)
        if time >= 146:
            canvas.circle((500, 310), 27, COLOURS["red"])

    path = still_camera(tmp_path / "camera.mp4", 180, overlay)
    queries = ["a hot-air balloon", "a sailing boat", "a bus", "a red ball"]
    assert [round(find(path, query)[0].start + 0.5) for query in queries] == [34, 71, 103, 146]


@pytest.mark.parametrize("start", [0, 1, 4, 56, 58])
def test_an_event_at_either_end_of_a_file_is_caught(tmp_path, search_model, start):
    def draw(time):
        return Image.new("RGB", (160, 96), COLOURS["red"] if start <= time < start + 2 else "grey")

    path = write_video(tmp_path / "short.mp4", draw, 60, keyframe_seconds=3)
    assert start <= find(path, "red", top=1)[0].time < start + 2
