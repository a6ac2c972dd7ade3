"""Indexes through kills, a full disk, a rival process and a video that changes."""

import os
import random
import shutil
import time
from dataclasses import dataclass
from itertools import islice

import pytest

import longlook
from longlook import spans
from longlook.errors import InputError
from longlook.index import SOURCES
from tests.dependable.indexing import SCENE, SCENES, Indexer, build, contents, covered, record


@dataclass
class Undisturbed:
    source: str
    calls: int
    contents: list


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return record(tmp_path_factory.mktemp("recording") / "talk.mkv")


@pytest.fixture(scope="module", params=SOURCES)
def clean(request, video, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LONGLOOK_HOME", str(tmp_path_factory.mktemp("clean")))
        calls = calls_to_build(video, request.param)
        found = contents(video, request.param)
    assert len({str(item[0]) for item in found}) == (4 if request.param == "picture" else SCENES)
    return Undisturbed(request.param, calls, found)


def calls_to_build(video, source):
    calls = []
    build(video, source, lambda: calls.append(1))
    return len(calls)


def test_a_kill_at_any_point_loses_only_the_piece_in_hand(video, clean):
    chance, lengths, calls, kills = random.Random(0), [0], 0, 0
    while True:
        indexer = Indexer(video, clean.source)
        said = list(islice(indexer, 2))
        time.sleep(chance.uniform(0, 0.02))
        indexer.process.kill()
        said += indexer
        calls += said.count("call")
        lengths.append(spans.length(covered(video, clean.source)))
        if "done" in said:
            break
        kills += 1
        assert set(said) == {"call"} and kills < 30
    assert kills
    assert lengths == sorted(lengths)
    assert calls <= clean.calls + kills
    assert contents(video, clean.source) == clean.contents


@pytest.mark.skipif(os.name == "nt", reason="It has no limit on the size of files.")
def test_a_full_disk_names_the_cure_and_keeps_what_was_finished(video, clean):
    *_, error = Indexer(video, clean.source, full_after=3)
    assert "Free some space" in error
    assert calls_to_build(video, clean.source) == clean.calls - 2
    assert contents(video, clean.source) == clean.contents


def test_two_processes_share_the_work(video, clean):
    said = [word for indexer in [Indexer(video, clean.source) for _ in range(2)] for word in indexer]
    assert (said.count("done"), said.count("call")) == (2, clean.calls)
    assert contents(video, clean.source) == clean.contents


@pytest.mark.parametrize("source", SOURCES)
def test_a_renamed_video_keeps_its_index_and_a_replaced_one_does_not(tmp_path, source):
    path = record(tmp_path / "a.mkv", scenes=1)
    build(path, source)
    before = contents(path, source)
    path = path.rename(tmp_path / "b.mkv")
    assert (calls_to_build(path, source), contents(path, source)) == (0, before)

    opened = longlook.Video(path)
    shutil.copyfile(record(tmp_path / "other.mkv", scenes=2, first=1), path)
    with pytest.raises(InputError, match="replaced"):
        build(opened, source)
    assert not covered(path, source)
    build(path, source)
    assert contents(path, source)[0] != before[0]


@pytest.mark.parametrize("source", SOURCES)
def test_work_on_a_recording_that_is_still_growing_never_hides_what_comes_later(tmp_path, source):
    whole = record(tmp_path / "whole.ts", scenes=2).read_bytes()
    path = tmp_path / "growing.ts"
    path.write_bytes(whole[: len(whole) // 2 // 188 * 188])
    opened = longlook.Video(path)
    with path.open("ab") as file:
        file.write(whole[file.tell() :])
    build(opened, source)
    assert not covered(path, source)
    build(path, source)
    assert spans.length(covered(path, source)) == pytest.approx(2 * SCENE, abs=1)
