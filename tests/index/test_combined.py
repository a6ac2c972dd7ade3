import asyncio
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from filelock import FileLock
from PIL import Image, ImageDraw

from longlook import Video
from longlook.drawing import write_video
from longlook.index import Index, combined, reading
from longlook.index.subtitles import Cue, Subtitles
from tests.fakes import COLOURS, squares_video

PICTURES = ["picture"]
SAID = Subtitles([Cue(100, 103, "The budget is approved."), Cue(404, 406, "Here comes the red one.")])


def search(index, query, top=3, **keywords):
    return asyncio.run(index.search(query, top, **keywords))


def build(index, **keywords):
    return asyncio.run(index.build(**{"sources": PICTURES} | keywords))


def test_one_search_says_what_matched(squares, search_model, keywords_only):
    index = Index(Video(squares), subtitles=SAID)
    assert index.seconds_needed(PICTURES) > 0 and index.picture_step() is None
    assert build(index) and build(index, seconds=0)
    assert (index.seconds_needed(PICTURES), index.picture_step()) == (0, 1)
    assert index.covered() == {"picture": [(0, 600)], "speech": [(0, 600)], "screen": []}

    best = search(index, "red")[0]
    assert (best.time, set(best.matched), best.quote) == (404, {"picture", "speech"}, SAID.cues[1].text)
    assert search(index, "red", sources=PICTURES)[0].quote is None
    assert search(index.within(0, 300), "red", sources=["speech"]) == []


def test_a_picture_finds_its_like_even_if_partly_transparent(squares, search_model):
    index, query = Index(Video(squares), subtitles=SAID), Image.new("RGBA", (160, 96), (30, 200, 30, 0))
    ImageDraw.Draw(query).rectangle((50, 20, 110, 80), COLOURS["red"])
    build(index)
    best, *rest = search(index, query)
    assert 403 <= best.time < 409 and best.score > 0.9 and all(moment.weak for moment in rest)
    assert search(index, Image.new("RGB", (9, 9), COLOURS["green"]))[0].weak


def test_without_the_local_extra_subtitles_are_searched_on_the_joined_timeline(tmp_path, monkeypatch):
    monkeypatch.setattr("longlook.extras.is_installed", lambda extra: extra != "local")
    for name in "ab":
        squares_video(tmp_path / f"{name}.mp4", 20, [])
    (tmp_path / "b.srt").write_text("1\n00:00:05,000 --> 00:00:07,000\nThe budget is approved.\n")
    index = Index(Video(tmp_path))
    assert asyncio.run(index.build()) and index.seconds_needed() == 0
    assert index.covered() == {"picture": [], "speech": [(20, 40)], "screen": []}
    assert [(m.video.name, m.time, m.position) for m in search(index, "budget")] == [("b.mp4", 5, 25)]


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """Twenty minutes that never repeat, and are red for one of them."""

    def draw(time):
        image = Image.new("RGB", (64, 64), COLOURS["red"] if 1100 <= time < 1160 else "grey")
        for bit in range(8):
            shade = "white" if int(time // 6) >> bit & 1 else "black"
            ImageDraw.Draw(image).rectangle((8 * bit, 0, 8 * bit + 7, 31), shade)
        return image

    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", draw, 1200, 1, keyframe_seconds=4)


def test_a_long_video_is_first_searchable_all_over_and_that_work_is_not_lost(long_video, search_model):
    index = Index(Video(long_video))
    assert asyncio.run(index._pictures.build_to(index._pictures.first_step, 60))
    assert (index.picture_step(), index.covered()["picture"], search_model.embedded) == (30, [], 40)
    assert 1100 <= search(index, "red", sources=PICTURES)[0].time < 1160

    build(index, coarse=True)
    assert index.picture_step() == 6 and search_model.embedded <= 200


def test_what_had_finer_passes_gets_no_sparse_one(long_video, search_model):
    video = Video(long_video)
    for start in (0, 600):
        build(Index(video, start, start + 600), coarse=True)
    assert build(Index(video), coarse=True, seconds=0)


def test_a_sparse_pass_over_a_range_leaves_no_hole_for_a_wider_one(long_video, search_model, monkeypatch):
    monkeypatch.setattr("longlook.index.pictures._FEWEST_SAMPLES", 10)
    video = Video(long_video)
    asyncio.run(Index(video, 0, 700)._pictures.build_to(30, 60))
    assert Index(video).picture_step() == 30
    assert 1100 <= search(Index(video), "red", sources=PICTURES)[0].time < 1160


def test_a_chunk_that_outlasts_the_deadline_goes_on_where_it_stopped(squares, search_model, monkeypatch):
    index, batches, clock = Index(Video(squares), 360, 480), [], SimpleNamespace(now=0)
    read = reading.readable

    def slowly(requests, *rest, **keywords):
        batches.append(tuple(cell for _, cell in requests))
        clock.now += 1
        return read(requests, *rest, **keywords)

    monkeypatch.setattr(reading, "_PIXELS_A_SECOND", 2e4)
    monkeypatch.setattr(reading, "CORES", 2)
    monkeypatch.setattr(reading, "readable", slowly)
    for module in ("combined", "pictures", "part", "reading"):
        monkeypatch.setattr(f"longlook.index.{module}.time", SimpleNamespace(monotonic=lambda: clock.now))
    calls = next(call for call in count(1) if build(index, seconds=5))
    assert len(set(batches)) == len(batches) > 20 and calls >= len(batches) / 5
    assert 403 <= search(index, "red", sources=PICTURES)[0].time < 409


def test_another_run_s_lock_does_not_hold_a_build_past_its_deadline(squares, search_model):
    index = Index(Video(squares))
    with FileLock(index._pictures._parts[0].store.path.with_suffix(".lock")):
        assert not build(index, seconds=0.3)
    assert search_model.embedded == 0


def test_sources_take_turns_across_calls_and_speech_gets_the_most(squares, monkeypatch):
    clock, turns = SimpleNamespace(now=0), []

    def endless(name):
        async def build(seconds, **_):
            clock.now += seconds
            turns.append(name)
            return False

        return SimpleNamespace(build=build)

    monkeypatch.setattr(combined, "time", SimpleNamespace(monotonic=lambda: clock.now))
    index = Index(Video(squares))
    index._speech, index._screen = endless("speech"), endless("screen")
    assert not any(build(index, sources=["speech", "screen"], seconds=5) for _ in range(9))
    assert (clock.now, turns.count("speech"), turns.count("screen")) == (45, 6, 3)


@pytest.mark.real_models
def test_an_estimate_and_a_search_by_description_import_no_torch(squares):
    build(Index(Video(squares), 360, 480), coarse=True)
    script = (
        "import asyncio, sys, longlook; from longlook.index import Index;"
        f"index = Index(longlook.Video({str(squares)!r})); assert index.seconds_needed();"
        "(best,) = asyncio.run(index.search('a red square', 1, refine=False));"
        "print(int(best.time), 'torch' in sys.modules)"
    )
    found, imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert 403 <= int(found) < 409 and imported == "False"
