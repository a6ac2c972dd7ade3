import base64
import io
import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import longlook
from longlook import report
from longlook.errors import InputError
from longlook.report import links, pictures
from longlook.report.timeline import SLOTS, Timeline
from longlook.run import history
from tests.dependable.contestants import CONTESTANTS, QUESTION, square_video
from tests.fakes import colours_in
from tests.report.stored import evidence, lines_of, stored, write


def embedded(page):
    found = re.findall(r'"data:image/jpeg;base64,([^"]+)"', page)
    return [base64.b64decode(data) for data in found]


@pytest.mark.parametrize("name", CONTESTANTS)
def test_every_strategy_has_each_call_and_each_picture_exactly_as_sent(name, tmp_path, search_model):
    contestant = CONTESTANTS[name]
    model = contestant.fake()
    answer = longlook.ask(square_video(tmp_path, "red"), QUESTION, None, contestant.strategy, model)
    page = report.render(answer.folder)
    sent = {picture.jpeg for request in model.requests for picture in request.pictures}
    assert sent
    assert set(embedded(page)) == sent | {item.path.read_bytes() for item in answer.evidence}
    assert page.count('<summary class="row">') == len(model.requests)
    assert history.load(answer.folder).unreadable == 0


def test_a_run_killed_at_any_byte_has_a_report_of_what_was_done():
    folder = stored()
    trace = (folder / "trace.jsonl").read_bytes()
    for kept in range(trace.index(b"\n"), len(trace) - 2, 97):
        (folder / "trace.jsonl").write_bytes(trace[:kept])
        page = report.render(folder)
        assert "It was killed" in page
    assert "1 line of the trace could not be read" in page
    assert "Frames: 1, 2, 3, 4" in page
    assert "$0.0015" in page


def test_pictures_that_are_gone_or_cut_short_or_outside_the_folder_are_marked(home):
    folder = stored(answer={"evidence": [evidence(path="../../private.jpg")]})
    gone, cut = (folder / "pictures").iterdir()
    gone.rename(home / "private.jpg")
    cut.write_bytes(cut.read_bytes()[:-100])
    page = report.render(folder)
    assert not embedded(page)
    assert "Not in the run's folder" in page


def test_quotes_steps_and_what_was_heard_are_shown():
    coverage = lines_of(stored(name="first"))[-1]["coverage"] | {"heard": [[0, 300]], "read": [[60, 90]]}
    said = evidence(source="speech", quote="Olá, 世界", clock="2026-03-01T22:10:05+01:00")
    folder = stored(start={"videos": ["/v/caf\udce9.mp4"]}, answer={"evidence": [said], "coverage": coverage})
    added = [
        {"kind": "step", "at": 1, "text": "Looking closely", "start": 300, "end": 450},
        {"kind": "provisional", "at": 1, "text": "Blue", "choice": "A", "position": None},
        {"kind": "of_a_plugin", "at": 1, "depth": 3},
    ]
    write(folder, lines_of(folder) + added)
    page = report.render(folder)
    for text in (
        "Olá, 世界",
        "22:10:05",
        "Speech searched <small>5:00",
        "text searched <small>0:30",
        "caf?.mp4",
    ):
        assert text in page
    for text in ("Looking closely", 'x="50.0%" width="25.0%"', "A. Blue", "depth: 3"):
        assert text in page


def test_each_occurrence_is_listed_with_how_long_it_lasts():
    found = [{"start": 60 * n, "end": 60 * n + 9} for n in range(20)]
    page = report.render(stored(answer={"evidence": [evidence()] * 20, "details": {"occurrences": found}}))
    assert "<h2>Occurrences" in page and "19:00 to 19:09" in page and "more frames" not in page


def test_time_is_shown_against_its_limit():
    assert "<small>of 90 s</small>" in report.render(stored(start={"budget": {"seconds": 90}}))


def test_a_run_that_the_user_stopped_did_not_run_out_of_money():
    page = report.render(stored(answer={"status": "out_of_budget", "exhausted": "interrupt"}))
    assert "stopped early" in page and "out of budget" not in page


def test_a_worst_case_is_not_shown_as_the_bill():
    usage = lines_of(stored(name="plain"))[-1]["usage"] | {"estimated": True}
    assert "Money, at most" in report.render(stored(answer={"usage": usage}))


def test_links_to_footage_beside_the_report_travel_with_it(tmp_path):
    cited = [evidence(video=str(tmp_path / "gate" / "a #1.mp4")), evidence(video="/elsewhere/b.mp4")]
    page = report.save(stored(answer={"evidence": cited}), tmp_path / "a.html").read_text("utf-8")
    assert 'href="./gate/a%20%231.mp4#t=403.500"' in page and 'href="file:///elsewhere/b.mp4#t=' in page


def test_a_folders_evidence_has_both_its_times_and_its_files_are_listed():
    videos, cited = ["/v/1.mp4", "/v/2.mp4", "/v/3.mp4"], [evidence(video="/v/2.mp4", time=103.5)]
    page = report.render(stored(start={"videos": videos}, answer={"evidence": cited}))
    assert ">6:43.50</a>" in page and "1:43.50 in <bdi>2.mp4" in page and "<li><bdi>3.mp4" in page


def test_a_coarse_search_is_not_shown_as_a_complete_one():
    coverage = lines_of(stored(name="plain"))[-1]["coverage"] | {"search_step": 6}
    assert "10:00, one every 6 s" in report.render(stored(answer={"coverage": coverage}))


def test_many_pictures_are_shrunk_to_the_allowance_and_still_show_what_they_did(tmp_path):
    noise = np.random.default_rng(0).integers(90, 150, (360, 640, 3), np.uint8)
    noise[100:260, 200:400] = (220, 30, 30)
    names = [f"{number}.jpg" for number in range(40)]
    for name in names:
        Image.fromarray(noise).save(tmp_path / name, quality=90)
    held = pictures.embed(tmp_path, names, 150_000)
    data = [base64.b64decode(held[name].address.partition(",")[2]) for name in names]
    assert 40_000 < sum(map(len, data)) <= 150_000
    assert colours_in(Image.open(io.BytesIO(data[0]))) == ["red"]


@pytest.mark.parametrize(
    ("source", "video", "address"),
    [
        (None, "/v/a #1 é?.mp4", "file:///v/a%20%231%20%C3%A9%3F.mp4#t=75.034"),
        ("a.mp4", r"C:\My videos\a.mp4", "file:///C:/My%20videos/a.mp4#t=75.034"),
        (None, r"\\nas\share\a.mp4", "file://nas/share/a.mp4#t=75.034"),
        ("https://me:secret@example.com/a.mp4?v=1#t=3", "/a", "https://example.com/a.mp4?v=1#t=75.034"),
        ("https://www.youtube.com/watch?v=abc&t=9", "/a", "https://www.youtube.com/watch?v=abc&t=75s"),
        ("https://youtu.be/abc", "/a", "https://youtu.be/abc?t=75s"),
        ("https://vimeo.com/1", "/a", "https://vimeo.com/1#t=75s"),
    ],
)
def test_links_seek(source, video, address):
    assert links.seeking(source, video, 75.0333) == address


@given(st.floats(0, 1e6), st.floats(0, 1e6), st.lists(st.floats(-0.1, 1.1), max_size=50))
def test_the_timeline_holds_every_frame_within_its_bounds(start, length, shares):
    timeline, seen = Timeline(start, start + length), [start + share * length for share in shares]
    bars = timeline.bars(seen, set())
    assert sum(bar.frames for bar in bars) == len(set(seen))
    assert all(0 <= bar.left <= 100 - 100 / SLOTS and 0 < bar.height <= 100 for bar in bars)
    assert all(left + width <= 100.01 for left, width in timeline.bands((at, at) for at in seen))
    assert len(timeline.ticks()) <= 9
    pins = sorted(timeline.pins(seen).values())
    assert all(0 <= x <= 100 for x in pins) and all(b - a > 2.9 for a, b in pairwise(pins))


def test_close_evidence_keeps_its_numbers():
    assert Timeline(0, 100).pins([50, 49, 50, 50]) == {1: 50, 2: 47, 3: 53}


def test_an_even_look_is_flat_and_a_closer_one_taller():
    even = [12 * number for number in range(300)]
    *flat, close = Timeline(0, 3600).bars([*even, 3597, 3598, 3599], set())
    assert len({bar.height for bar in flat}) == 1
    assert close.height > 1.3 * flat[0].height


def test_a_bad_target_is_refused_ahead_and_a_good_one_is_left_as_it_is(tmp_path):
    (tmp_path / "old.html").write_text("old")
    (tmp_path / "film.mp4").write_text("film")
    for name in ("film.mp4", "", "film.mp4/report.html"):
        with pytest.raises(InputError, match="Cannot write"):
            report.check_target(tmp_path / name)
    report.check_target(tmp_path / "old.html")
    report.check_target(tmp_path / "new.html")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "old.html": "old",
        "film.mp4": "film",
    }


def test_a_notebook_shows_a_few_frames_and_keeps_text_as_text():
    cited = [evidence(quote="<b>said</b>", source="speech")] * 20
    fragment = history.load(stored(answer={"text": "<i>Red", "evidence": cited})).answer()._repr_html_()
    assert [colours_in(Image.open(io.BytesIO(data))) for data in embedded(fragment)] == [["red"]] * 6
    for text in ("C. &lt;i&gt;Red", "6:43.50", "&lt;b&gt;said", "14 more"):
        assert text in fragment
