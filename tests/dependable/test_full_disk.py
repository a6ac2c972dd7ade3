"""Runs, reports and upkeep on a disk that is full."""

import os
from concurrent.futures import ProcessPoolExecutor

import pytest

import longlook
from longlook import cache, report
from longlook.errors import LonglookError
from longlook.run import history
from tests.dependable.indexing import PROCESSES, fill_the_disk
from tests.fakes import FakeModel, names_the_colour
from tests.report.stored import ANSWERED, stored

pytestmark = pytest.mark.skipif(os.name == "nt", reason="It has no limit on the size of files.")


def with_room_for(size, function, *arguments):
    with ProcessPoolExecutor(1, PROCESSES, _fill, (os.environ["LONGLOOK_HOME"], size)) as apart:
        return apart.submit(function, *arguments).result()


def _fill(home, size):
    os.environ["LONGLOOK_HOME"] = home
    fill_the_disk(size)


def ask(video):
    longlook.ask(
        video, "Which colour?", None, "uniform:frames=4", FakeModel(names_the_colour), start=400, end=410
    )


def test_a_run_stops_with_the_cure_and_what_it_wrote_still_opens(squares):
    with pytest.raises(LonglookError, match="Free space"):
        with_room_for(2000, ask, squares)
    assert "Which colour?" in report.render(history.locate("last"))


def test_a_report_does_not_replace_an_older_one_with_half_of_itself(tmp_path):
    (path := tmp_path / "report.html").write_text("older")
    with pytest.raises(LonglookError, match=r"Cannot write .*report.html: File too large"):
        with_room_for(2000, report.save, stored(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_space_can_still_be_freed():
    folder = with_room_for(0, cache.entry, "test")
    stored()
    assert with_room_for(0, cache.clear, cache.stored()) == []
    with_room_for(0, history.delete, ANSWERED)
    assert not folder.exists() and not history.folders()
