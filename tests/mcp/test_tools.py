"""Each tool, through the official client."""

import asyncio
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from longlook import events
from longlook.index import Index
from longlook.mcp import Setup, build_server, jobs, pictures, results
from longlook.shelf import Shelf
from longlook.times import format_time, parse_time
from longlook.video import Video
from longlook.video.cells import SLACK
from tests.fakes import FakeModel, colours_in, names_the_colour
from tests.mcp.host import hosting, read
from tests.video.media import number_in, write


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    return write(tmp_path_factory.mktemp("numbered") / "numbered.mp4")


@pytest.fixture
def videos(tmp_path, numbered, squares):
    (tmp_path / "videos").mkdir()
    for video in (numbered, squares):
        shutil.copy(video, tmp_path / "videos")
    return tmp_path / "videos"


@pytest.fixture
def serving(videos):
    return lambda **setup: hosting(build_server(Setup(Shelf([videos]), videos.with_name("clips"), **setup)))


@pytest.fixture
def host(serving):
    with serving() as host:
        yield host


@pytest.fixture
def plain_install(monkeypatch):
    monkeypatch.setattr("longlook.extras.is_installed", lambda extra: extra != "local")


@pytest.fixture
def slow_clips(monkeypatch):
    """Clips report progress until `go` is set, and set `ended` however they end."""
    go, ended, clip = threading.Event(), threading.Event(), Video.clip

    def slowly(*arguments):
        try:
            while not go.wait(0.01):
                events.progress("Cutting", 1, 4)
            return clip(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(Video, "clip", slowly)
    monkeypatch.setattr(jobs, "_BEAT", 0.05)
    yield go, ended
    go.set()


def subtitle(path, lines):
    path.write_text(
        "WEBVTT\n\n"
        + "".join(
            f"0{format_time(time, 3)} --> 0{format_time(time + 0.4, 3)}\n{text}\n\n" for time, text in lines
        ),
        "utf-8",
    )


@given(st.integers(0, 10**6), st.sampled_from([25, 30, 30000 / 1001, 60, 240]))
def test_a_time_that_is_given_back_names_the_same_frame(number, fps):
    assert number / fps - SLACK <= parse_time(results.stamp(number / fps)) < (number + 0.5) / fps


def test_even_noise_fits():
    noise = np.random.default_rng(0).integers(0, 2, (pictures.SIDE, pictures.SIDE, 3), np.uint8) * 255
    result = results.Result({"lines": results.fitting(["語"] * 10**5)}, pictures.jpeg(Image.fromarray(noise)))
    assert read(result.sent())["image"].size == noise.shape[:2]


def test_listed_videos_are_described(host):
    assert host.call("list_videos")["videos"] == ["videos/", "videos/numbered.mp4", "videos/squares.mp4"]
    info = host.call("info", video="videos/")
    assert info["duration"] == "10:06"
    assert [(file["starts_at"], file["fps"]) for file in info["files"]] == [("0:00", 25), ("0:06", 2)]


def test_a_long_list_comes_in_pages(host, videos):
    names = [f"{'long name ' * 10}{number}.mp4" for number in range(300)]
    for name in names:
        (videos / name).touch()
    first = host.call("list_videos")
    rest = host.call("list_videos", offset=first["next_offset"])
    assert (first["videos"] + rest["videos"])[1:301] == [f"videos/{name}" for name in names]
    assert "next_offset" not in rest


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_text_does_not_break_the_list(host, videos):
    (videos / os.fsdecode(b"caf\xe9.mp4")).touch()
    assert len(host.call("list_videos")["videos"]) == 4


def test_zooming_closes_in_on_an_event(host):
    overview = host.call("overview", video="squares.mp4", count=6)
    assert (len(overview["times"]), colours_in(overview["image"])) == (6, [])
    assert overview["longest_unseen_seconds"] == pytest.approx(100, abs=10)
    zoomed = host.call("zoom", video="squares.mp4", start="6:40", end=412, count=4)
    assert colours_in(zoomed["image"]) == ["red"]
    assert all(400 <= parse_time(time) < 412 for time in zoomed["times"])
    change = host.call("find_change", video="squares.mp4", start=300, end="6:46")
    assert (change["before"], change["after"]) == ({"time": "6:42.5"}, {"time": "6:43"})
    assert not host.call("find_change", video="squares.mp4", start=0, end=100)["changed"]


def test_a_zoom_shows_the_brief_frames_of_a_recording_that_mostly_stands_still(host, videos):
    write(videos / "phone.mp4", numbers=[0, 130, 131, 132, 149])
    zoomed = host.call("zoom", video="phone.mp4", start=2, end=5.5, count=4)
    assert (zoomed["times"], zoomed["longest_unseen_seconds"]) == (
        ["0:00", "0:05.2", "0:05.24", "0:05.28"],
        0,
    )
    fewer = host.call("zoom", video="phone.mp4", start=2, end=5.5, count=3)
    assert (len(fewer["times"]), fewer["longest_unseen_seconds"]) == (3, 3.2)


def test_a_frame_is_saved_beside_the_clips(host, videos):
    saved = host.call("save_frame", video="numbered.mp4", time=3.01)
    assert (Path(saved["path"]).parent, saved["time"]) == (videos.with_name("clips"), "0:03")
    with Image.open(saved["path"]) as image:
        assert (number_in(image), image.format) == (75, "PNG")


def test_highlights_show_each_sight_once(host):
    found = host.call("highlights", video="squares.mp4", start=380, end=440)
    assert (found["times"], found["longest_uncompared_seconds"]) == (["6:20", "6:43"], 0.5)
    assert colours_in(found["image"]) == ["red"]


def test_frames_carry_their_true_time_and_file(host):
    shown = host.call("frames", video="videos/", times=[2.03])
    assert shown["frames"] == [{"time": "0:02", "file": "numbered.mp4", "time_in_file": "0:02"}]
    assert number_in(shown["image"]) == 50


def test_twenty_calls_at_once_each_get_their_own_frame(host):
    calls = [host.start("frames", video="numbered.mp4", times=[n * 7 / 25]) for n in range(20)]
    assert [number_in(read(call.result())["image"]) for call in calls] == [n * 7 for n in range(20)]


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("zoom", {"start": "soon"}, "is not a time"),
        ("zoom", {"start": 5, "end": 2}, "Give a start before the end"),
        ("zoom", {"start": 0, "count": 500}, "64"),
        ("frames", {"times": ["1:00"]}, "past the end"),
        ("crop", {"time": 1, "box": [10, 10, 200, 300]}, "fractions"),
        ("find_change", {"start": 1, "end": 2, "box": [1, 1, 0, 0]}, "fractions"),
        ("overview", {"video": "absent.mp4"}, "There is no"),
        ("search", {"query": " "}, "empty"),
    ],
)
def test_mistakes_are_explained(host, tool, arguments, complaint):
    assert complaint in host.call(tool, **{"video": "numbered.mp4"} | arguments)["error"]


def test_no_tool_reads_outside_the_folder(host, numbered):
    tools = host.portal.call(host.client.list_tools).tools
    examples = {"start": 0, "end": 1, "time": 0, "times": [0], "query": "red", "question": "What?"}
    checked = [tool for tool in tools if "video" in tool.input_schema["properties"]]
    for tool in checked:
        arguments = {name: examples[name] for name in tool.input_schema["required"] if name != "video"}
        assert "is not under" in host.call(tool.name, video=str(numbered), **arguments)["error"]
    assert len(checked) == 12
    assert "is not under" in host.call("list_videos", folder=str(numbered.parent))["error"]


def test_clips_go_to_their_folder_and_replace_nothing(host, videos):
    paths = {Path(host.call("clip", video="numbered.mp4", start=2, end=3)["path"]) for _ in range(2)}
    assert paths == set(videos.with_name("clips").iterdir())
    assert [number_in(Video(path).frame_at(0).image) for path in paths] == [50, 50]


def test_long_work_reports_progress_and_is_collected_later(serving, slow_clips):
    with serving(patience=0.3) as host:
        running = host.call("clip", video="numbered.mp4", start=2, end=3)
        assert (running["job_status"], running["progress"]) == ("running", "Cutting: 25%")
        assert "Cutting: 25%" in host.progress
        assert host.call("clip", video="numbered.mp4", start=2, end=3)["job"] == running["job"]
        assert host.finish("info", video="numbered.mp4")["seconds"] == 6
        slow_clips[0].set()
        assert Video(host.finish("wait", job=running["job"])["path"]).duration == 1
        assert "There is no job" in host.call("wait", job=running["job"])["error"]


def test_a_job_can_be_stopped(serving, slow_clips):
    with serving(patience=0.2) as host:
        job = host.call("clip", video="numbered.mp4", start=2, end=3)["job"]
        assert host.call("wait", job=job, stop=True) == {"job_status": "stopped"}
        assert slow_clips[1].wait(5)


def test_cancelling_the_call_ends_its_work(host, slow_clips):
    call = host.start("clip", video="numbered.mp4", start=2, end=3)
    while "Cutting: 25%" not in host.progress:
        assert not slow_clips[1].wait(0.01)
    call.cancel()
    assert slow_clips[1].wait(5)


def test_jobs_are_limited(serving, slow_clips, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS", 1)
    with serving(patience=0.1) as host:
        host.call("clip", video="numbered.mp4", start=2, end=3)
        assert "jobs are running" in host.call("list_videos")["error"]
        slow_clips[0].set()


def test_search_shows_what_it_found(host, search_model):
    found = host.finish("search", video="videos/", query="a red square", sources=["picture"], top=1)
    (moment,) = found["moments"]
    assert 403 <= parse_time(moment["time_in_file"]) == parse_time(moment["time"]) - 6 < 409
    assert parse_time(moment["start"]) == pytest.approx(409, abs=2)
    assert (colours_in(found["image"]), found.get("not_searched")) == (["red"], None)


def test_a_stopped_search_says_what_it_left_out(serving, search_model, monkeypatch):
    build = Index.build

    async def only_the_end(index, **how):
        await build(index.within(390, 600), **how)
        return False

    monkeypatch.setattr(Index, "build", only_the_end)
    with serving(patience=0.2) as host:
        result = host.call("search", video="squares.mp4", query="red", sources=["picture"], top=1)
        while "moments" not in result:
            result = host.call("wait", job=result["job"])
        again = host.call("wait", job=result["job"])
        assert ("image" in result, "image" in again, again["moments"]) == (True, False, result["moments"])
        result = host.call("wait", job=result["job"], stop=True)
    assert (result["job_status"], colours_in(result["image"])) == ("stopped", ["red"])
    assert result["not_searched"]["picture"][0].startswith("0:00 to ")


def test_a_plain_install_searches_and_reads_subtitles(host, videos, plain_install):
    assert "`local` extra" in host.call("search", video="squares.mp4", query="budget")["error"]
    assert "`local` extra" in host.call("transcript", video="squares.mp4")["error"]
    subtitle(videos / "squares.vtt", [(10, "Good morning"), (405, "Now to the budget")])
    found = host.call("search", video="squares.mp4", query="budget")
    assert [(each["time"], each["quote"]) for each in found["moments"]] == [("6:45", "Now to the budget")]
    assert found["not_searched"] == {"picture": ["0:00 to 10:00"], "screen": ["0:00 to 10:00"]}
    assert host.call("transcript", video="squares.mp4", end=60) == {
        "lines": [["0:10", "0:10.4", "Good morning"]]
    }


def test_a_long_transcript_comes_in_pages(host, videos, plain_install):
    said = [f"第{number}行，这是一句相当长的话。" for number in range(1100)]
    subtitle(videos / "squares.vtt", [(number / 2, text) for number, text in enumerate(said)])
    pages = [host.call("transcript", video="squares.mp4")]
    while offset := pages[-1].get("next_offset"):
        pages.append(host.call("transcript", video="squares.mp4", offset=offset))
    assert len(pages) > 1
    assert [text for page in pages for _, _, text in page["lines"]] == said


@contextmanager
def asking(serving, monkeypatch, model, **setup):
    monkeypatch.setattr("longlook.api.asking.open_model", lambda settings: model)
    with serving(**setup) as host:
        yield host


ASKED = {"video": "squares.mp4", "question": "Which colour?", "options": ["blue", "red"], "start": 402}


def test_ask_shows_its_evidence(serving, monkeypatch, plain_install):
    with asking(serving, monkeypatch, FakeModel(names_the_colour, small=True)) as host:
        answer = host.call("ask", **ASKED, end=410)
    assert (answer["choice"], answer["status"], colours_in(answer["image"])) == ("B", "answered", ["red"])
    assert any(403 <= parse_time(item["time"]) < 409 for item in answer["evidence"])


def test_ask_keeps_to_the_users_limit(serving, monkeypatch, plain_install):
    model = FakeModel(names_the_colour, small=True, price=1)
    with asking(serving, monkeypatch, model, max_cost=0.01) as host:
        assert host.call("ask", **ASKED)["status"] == "out_of_budget"
    assert not model.requests


def test_a_stopped_ask_winds_up(serving, monkeypatch, search_model):
    indexing = threading.Event()

    async def endless(*_, **__):
        indexing.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(Index, "build", endless)
    with asking(serving, monkeypatch, FakeModel(names_the_colour, small=True), patience=0.05) as host:
        job = host.call("ask", **ASKED)["job"]
        assert indexing.wait(30)
        answer = host.finish("wait", job=job, stop=True)
    assert answer["cut_short_by"] == "interrupt"
    assert Path(answer["run"], "trace.jsonl").exists()
