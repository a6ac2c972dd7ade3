import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from fastapi import HTTPException

import longlook
from longlook import events
from longlook.models import ModelError
from longlook.run import history
from tests.fakes import FakeModel, colours_in
from tests.web.support import (
    QUESTION,
    asked,
    asking,
    events_of,
    eventually,
    looker,
    picture,
    serving,
    spotter,
)

RED, GREEN, BLUE = "films/1-red.mp4", "films/2-green.mp4", "films/3-blue.avi"


def test_the_library_lists_files_and_their_folder_as_one_timeline(films):
    with serving(films) as client:
        library = client.get("/api/library").json()
        joined = client.get("/api/video", params={"video": "films/"}).json()
    assert sorted(library["videos"]) == ["films/", RED, GREEN, BLUE]
    assert library["strategies"][0] == "uniform"
    assert [(file["name"], file["offset"]) for file in joined["files"]][:2] == [
        ("1-red.mp4", 0),
        ("2-green.mp4", 40),
    ]


def test_a_frame_says_when_it_really_appears(films):
    with serving(films) as client:
        frame = client.get("/api/frame", params={"video": "films/", "time": "1:02.7", "size": 80})
        sheet = client.get("/api/sheet", params={"video": RED, "start": 20, "end": 26, "count": 4})
    assert float(frame.headers["Longlook-Position"]) == 62.5
    assert (picture(frame.content).width, colours_in(picture(frame.content))) == (80, ["green"])
    times = [float(time) for time in sheet.headers["Longlook-Position"].split(",")]
    assert len(times) == 4 and all(20 <= time < 26 for time in times)
    assert colours_in(picture(sheet.content)) == ["red"]


def test_the_atlas_opens_down_to_the_first_frame_of_the_square(squares):
    span, depth = {}, 0
    with serving(squares) as client:
        while True:
            cells = client.get("/api/atlas", params={"video": "squares.mp4", **span}).json()["cells"]
            cell = next(cell for cell in cells if cell["start"] <= 403.1 < cell["end"])
            if not cell["expandable"]:
                break
            span, depth = {edge: f"{cell[edge]:.9f}" for edge in ("start", "end")}, depth + 1
    assert (depth, cell["position"], colours_in(picture(cell["image"]))) == (2, 403, ["red"])
    assert not any(colours_in(picture(other["image"])) for other in cells if other["position"] < 403)


def test_media_is_served_in_ranges(films):
    with serving(films) as client:
        part = client.get(
            "/api/media", params={"video": "films/", "file": 1}, headers={"Range": "bytes=100-199"}
        )
    assert (part.status_code, part.content) == (206, (films / "2-green.mp4").read_bytes()[100:200])


def test_a_clip_holds_the_part_asked_for_and_is_cut_once(films, tmp_path, monkeypatch):
    with serving(films) as client:
        wanted = {"video": "films/", "start": "1:38", "end": "1:42"}
        clip = client.get("/api/clip", params=wanted)
        monkeypatch.delattr(longlook.Video, "clip")
        assert client.get("/api/clip", params=wanted).content == clip.content
    (tmp_path / "clip.mp4").write_bytes(clip.content)
    video = longlook.Video(tmp_path / "clip.mp4")
    assert video.duration == pytest.approx(4, abs=0.1)
    assert [colours_in(frame.image) for frame in video.frames_at([1, 3])] == [[], ["blue"]]


@pytest.mark.parametrize(
    ("path", "query", "words"),
    [
        ("frame", {"time": "noon"}, "is not a time"),
        ("frame", {"time": "nan"}, "is not a time"),
        ("frame", {"time": "2h"}, "past the end"),
        ("frame", {}, "Bad time"),
        ("sheet", {"count": 100_000}, "Bad count"),
        ("atlas", {"start": 9, "end": 3}, "Nothing lies between"),
        ("clip", {"start": 35, "end": 45}, "cannot cross"),
        ("media", {"file": 3}, "There is no file 3"),
        ("video", {"video": "films/gone.mp4"}, "There is no"),
        ("video", {"video": "films/\0"}, "films/"),
    ],
)
def test_bad_input_gets_one_sentence(films, path, query, words):
    with serving(films) as client:
        response = client.get(f"/api/{path}", params={"video": "films/"} | query)
    assert response.status_code == 400
    assert words in response.json()["detail"]


def test_a_question_streams_its_steps_and_ends_with_evidence(squares, search_model):
    with serving(squares, model=spotter(), strategy="scout") as client:
        *steps, last = asked(client, "squares.mp4", options=["Blue", "Red"])
        answer, video = last["result"], {"video": "squares.mp4"}
        cited = client.get(f"/api/runs/{answer['run']}/evidence/1", params=video)
        assert client.get("/api/runs", params=video).json() == [{"run": answer["run"], "question": QUESTION}]
        assert client.get(f"/api/runs/{answer['run']}", params=video).json() == answer
    assert {"start", "progress", "search", "message"} <= {step["kind"] for step in steps}
    assert (answer["choice"], answer["text"]) == ("B", "Red")
    assert 403 <= answer["evidence"][0]["position"] < 409
    assert colours_in(picture(cited.content)) == ["red"]


def test_a_follow_up_knows_the_runs_that_it_names_even_after_a_restart(films):
    model = looker()
    with serving(films, model=model) as client:
        first = asked(client, RED)[-1]["result"]["run"]
    with serving(films, model=model) as client:
        asked(client, RED, "And before that?", earlier=[first])
        asked(client, RED, "And after that?")
        assert "no run" in asked(client, GREEN, earlier=[first])[-1]["detail"]
    told = ["".join(message.text for message in request.messages) for request in model.requests]
    assert [QUESTION in text for text in told] == [True, True, False]


def test_hanging_up_stops_the_run(films):
    with serving(films, model=looker(delay=60)) as client:
        with asking(client, RED) as response:
            next(event for event in events_of(response) if event["kind"] == "request")
        eventually(lambda: next(history.summaries()).status == "cancelled")


def test_hurry_ends_a_question_early(squares, search_model):
    with (
        serving(squares, model=spotter(delay=0.5), strategy="scout") as client,
        asking(client, "squares.mp4") as response,
    ):
        for event in events_of(response):
            if event["kind"] == "ticket":
                client.post(f"/api/hurry/{event['ticket']}")
    assert event["result"]["exhausted"] == "interrupt"


def test_the_servers_limits_hold_and_a_client_cannot_lift_them(films):
    with serving(films, max_frames=5) as client:
        assert asked(client, RED)[-1]["result"]["usage"]["frames"] == 5
        assert "no strategy" in asked(client, RED, strategy="atlas:workers=64")[-1]["detail"]
        extras = [{"max_frames": 50}, {"model": "local:other"}, {"question": "x" * 2**20}]
        refused = [
            client.post("/api/ask", json={"video": RED, "question": QUESTION} | each) for each in extras
        ]
    assert [response.status_code for response in refused] == [400, 400, 413]


@pytest.mark.parametrize("error", [ModelError("The key was refused."), RuntimeError("The key was refused.")])
def test_a_failure_ends_the_stream_with_its_cause(films, error):
    def fail(request):
        raise error

    with serving(films, model=FakeModel(fail)) as client:
        last = asked(client, RED)[-1]
    assert last["kind"] == "error"
    assert "The key was refused." in last["detail"]


def test_a_clip_that_nobody_waits_for_is_given_up(squares, home, monkeypatch):
    ended = []

    def endless(file, part, path):
        try:
            eventually(lambda: events.progress("Cutting", 0, 1))
        except HTTPException:
            ended.append(path)
            raise

    monkeypatch.setattr("longlook.video.video.write_clip", endless)
    with serving(squares) as client:
        client.get("/api/video", params={"video": "squares.mp4"})
        with pytest.raises(httpx2.ReadTimeout):
            client.get("/api/clip", params={"video": "squares.mp4", "start": 0, "end": 600}, timeout=0.5)
        eventually(lambda: ended and not list(home.rglob("*.mp4")))


def test_twenty_clients_at_once_each_get_their_own_answer(films):
    def visit(video):
        *steps, last = asked(client, video)
        frame = client.get("/api/frame", params={"video": video, "time": 22})
        starts = [step["run"] for step in steps if step["kind"] == "start"]
        assert starts == [last["result"]["run"]]
        return [last["result"]["text"], *colours_in(picture(frame.content))]

    videos = [(RED, GREEN, BLUE)[n % 3] for n in range(20)]
    with serving(films, model=looker(delay=0.1), max_frames=8) as client, ThreadPoolExecutor(20) as threads:
        assert list(threads.map(visit, videos)) == [[video[8:-4]] * 2 for video in videos]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep file names in Unicode.")
def test_a_file_whose_name_is_not_unicode_works(films, tmp_path):
    shutil.copy(films / "1-red.mp4", tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    with serving(tmp_path) as client:
        (name,) = client.get("/api/library").json()["videos"]
        assert client.get("/api/video", params={"video": name}).json()["duration"] == 40
        assert client.get("/api/clip", params={"video": name, "start": 1, "end": 2}).is_success
        answer = asked(client, name)[-1]["result"]
        assert client.get(f"/api/runs/{answer['run']}/report", params={"video": name}).is_success
    assert answer["text"] == "red"


def test_openapi_describes_every_request(films):
    with serving(films) as client:
        paths = client.get("/openapi.json").json()["paths"]
    assert {"/api/atlas", "/api/find", "/api/ask"} <= paths.keys()
    assert all(operation["description"] for methods in paths.values() for operation in methods.values())
