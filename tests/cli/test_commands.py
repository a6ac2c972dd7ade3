import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from longlook.cli import main
from tests.fakes import FakeModel, colours_in, names_the_colour


@pytest.fixture
def longlook(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["longlook", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def model(monkeypatch):
    fake = FakeModel(names_the_colour)
    monkeypatch.setattr("longlook.api.asking.open_model", lambda settings: fake)
    return fake


def test_ask_prints_the_answer_its_frames_and_what_it_took(longlook, squares, model):
    options = ("--option", "Blue", "--option", "Red")
    code, out, _ = longlook(
        "ask", squares, "Which?", *options, "--from", "6:30", "--to", "7m", "--max-frames", 6
    )
    lines = out.splitlines()
    time, path = lines[3].split(maxsplit=1)
    assert (code, lines[0], time[:3]) == (0, "B. Red", "6:4")
    assert colours_in(Image.open(path)) == ["red"]
    assert [line.split()[0] for line in lines[-3:]] == ["Seen", "Spent", "Model"]
    assert "6 frames, 1 call" in out


def test_json_has_the_names_of_the_library(longlook, squares, model):
    _, out, _ = longlook("ask", squares, "Which?", "--from", 403, "--to", 409, "--json")
    answer = json.loads(out)
    assert (answer["text"], answer["choice"], answer["status"]) == ("red", None, "answered")
    assert answer["evidence"][0].keys() >= {"time", "video", "position", "image", "note"}
    assert Path(answer["evidence"][0]["image"]).is_file()
    assert answer["usage"].keys() >= {"frames", "model_calls", "cached_tokens", "cost_usd", "seconds"}


def test_a_model_cannot_steer_the_terminal(longlook, squares, model):
    model.respond = lambda _: "Answer: \x1b]0;title\x07red"
    assert "\x1b" not in longlook("ask", squares, "Which?", "--strategy", "blind")[1]


def test_find_prints_a_table_json_or_csv(longlook, squares, search_model):
    assert "6:43.0 to 6:49.5" in longlook("find", squares, "red")[1].splitlines()[0]
    (moment,) = json.loads(longlook("find", squares, "red", "--top", 1, "--json")[1])
    (row,) = csv.DictReader(io.StringIO(longlook("find", squares, "red", "--top", 1, "--csv")[1]))
    assert (float(row["time"]), row["video"]) == (moment["time"], str(squares))
    assert longlook("index", squares)[1] == "10:00 can be searched.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "missing.mp4", "Which?"], "Cannot open missing.mp4"),
        (["ask", __file__, "Which?"], "not a video"),
        (["ask", "VIDEO", ""], "question is empty"),
        (["ask", "VIDEO", "Which?", "--from", "11:00"], "past the end"),
        (["ask", "VIDEO", "Which?", "--to", "soon"], "not a time"),
        (["ask", "VIDEO", "Which?", "--max-frames", "-1"], "--max-frames cannot be -1"),
        (["ask", "VIDEO", "Which?", "--model", "gpt-5"], "openai:gpt-5"),
        (["find", "VIDEO", "red", "--top", "0"], "--top cannot be 0"),
        (["find", "VIDEO", " "], "is empty"),
        (["index", "missing"], "Cannot open"),
    ],
)
def test_bad_input_is_one_line_before_any_model_loads(longlook, squares, monkeypatch, arguments, cause):
    monkeypatch.delattr("longlook.models.embedded.open_embedded")
    monkeypatch.delattr("longlook.models.embedded.open_search_model")
    code, out, err = longlook(*(squares if word == "VIDEO" else word for word in arguments))
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("command", ["--help", "info"])
def test_light_commands_import_no_model_library(squares, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "longlook", command, squares],
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "huggingface_hub", "pydantic_ai", "openai"}


@pytest.mark.real_models
def test_the_demo_gives_the_right_answer_and_cites_the_balloon(longlook):
    code, out, err = longlook("demo")
    lines = out.splitlines()
    assert (code, lines[2]) == (0, "C. Red")
    assert "41:17" <= lines[5].split()[0] < "41:25"
    assert "small model" in err
