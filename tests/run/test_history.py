import json
import os
import time

import pytest

from longlook.errors import InputError
from longlook.paths import runs_folder
from longlook.run import history
from tests.cli.test_commands import longlook  # noqa: F401
from tests.fakes import colours_in
from tests.report.stored import ANSWERED, FAILED, lines_of, stored, write

KILLED, EMPTY = "20260101-000000-aaaaaa", "20250101-000000-bbbbbb"


@pytest.fixture
def runs(longlook):  # noqa: F811
    """The command, with a run of each ending, and a folder that is not longlook's."""
    stored(ANSWERED)
    write(failed := stored(FAILED), [*lines_of(failed), {"kind": "notice", "at": 2, "text": "Late"}])
    write(killed := stored(name=KILLED), lines_of(killed)[:-1])
    write(stored(name=EMPTY), [])
    (runs_folder() / "thesis").mkdir()
    return lambda *arguments: longlook("runs", *arguments)


def kept():
    return {folder.name for folder in runs_folder().iterdir()}


def test_runs_are_listed_newest_first_with_how_each_ended(runs):
    listed = json.loads(runs("--json")[1])
    statuses = [(ANSWERED, "answered"), (KILLED, "unfinished"), (EMPTY, "damaged")]
    assert [(run["id"], run["status"]) for run in listed] == [(FAILED, "failed"), *statuses]
    assert (listed[1]["started"], listed[1]["choice"]) == ("2027-01-02T11:00:24", "C")
    _, out, err = runs("--limit", 2)
    assert out.splitlines()[3:] == [
        f"{ANSWERED}  squares.mp4, scout",
        "    What colour is the square?",
        "    -> C. Red",
    ]
    assert "--limit 0" in err


def test_listing_reads_only_the_runs_that_it_shows(runs, monkeypatch):
    read, summarise = [], history.summarise
    monkeypatch.setattr(history, "summarise", lambda folder: read.append(folder) or summarise(folder))
    runs("list", "--limit", 1)
    assert len(read) == 2  # the second tells that there are more


def test_a_stored_answer_is_what_ask_returned_with_its_frames_where_they_now_are(runs):
    printed, original = (
        json.loads(runs("show", ANSWERED[-6:], "--json")[1]),
        lines_of(stored(name="copy"))[-1],
    )
    for name in ("text", "choice", "status", "usage", "model", "strategy", "details"):
        assert printed[name] == original[name]
    assert printed["coverage"] == original["coverage"] | {"heard": [], "read": [], "search_step": None}
    assert printed["evidence"][0]["image"] == str(runs_folder() / ANSWERED / "1_6-43.50.jpg")
    assert [colours_in(item.image) for item in history.load(ANSWERED).answer().evidence] == [["red"]] * 4


def test_show_tells_every_ending_and_saves_a_report(runs, tmp_path):
    assert "Failed: The key was refused." in runs("show")[1]
    assert "2 calls" in runs("show", KILLED)[1]
    (runs_folder() / ANSWERED / "2_6-45.00.jpg").unlink()
    moved = (runs_folder() / ANSWERED).rename(tmp_path / "moved")
    code, out, err = runs("show", moved, "--report", tmp_path / "a.html")
    assert (code, "C. Red" in out.splitlines(), "6:45.0 is left out" in err) == (0, True, True)
    assert "C. Red" in (tmp_path / "a.html").read_text("utf-8")


def test_a_later_format_is_refused_not_misread():
    with pytest.raises(InputError, match="Update longlook"):
        history.load(stored(start={"format": 2}))


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("thesis",),
        ("..",),
        ("",),
        (ANSWERED, "ffffff"),
        ("--older-than", "1m"),
        ("last", "--older-than", 0),
    ],
)
def test_a_mistake_deletes_nothing(runs, arguments):
    before = kept()
    assert runs("delete", *arguments)[0] == 2
    assert kept() == before


def test_runs_are_deleted_by_name_or_age_but_not_while_they_may_be_going(runs):
    month_ago = time.time() - 31 * 86400
    os.utime(runs_folder() / EMPTY / "trace.jsonl", (month_ago, month_ago))
    assert runs("delete", "--older-than", "30")[1] == "Deleted 1 run.\n"
    assert runs("delete", "last", FAILED)[1] == "Deleted 1 run.\n"
    assert kept() == {ANSWERED, KILLED, "thesis"}
    runs("delete", "--older-than", "0")
    assert kept() == {KILLED, "thesis"}
    with pytest.raises(InputError):
        history.delete(runs_folder() / "thesis")
