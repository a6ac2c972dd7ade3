import asyncio
import csv
import io
import json
import signal
import subprocess
import sys
from pathlib import Path
from threading import Timer

import pytest
from PIL import Image

from longlook import Video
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
        "ask",
        squares,
        "Which?",
        *options,
        "--from",
        "6:30",
        "--to",
        "7m",
        "--max-frames",
        6,
        "--strategy",
        "scout:plan=false",
    )
    lines = out.splitlines()
    time, path = lines[3].split(maxsplit=1)
    assert (code, lines[0], time[:3]) == (0, "B. Red", "6:4")
    assert colours_in(Image.open(path)) == ["red"]
    assert [line.split()[0] for line in lines[-3:]] == ["Seen", "Spent", "Model"]
    assert "6 frames, 1 call" in out


def test_ask_gives_a_row_and_a_clip_for_each_piece_of_evidence(longlook, squares, model, tmp_path):
    how = ("--strategy", "uniform:frames=3", "--from", "6:30", "--to", "7m")
    code, out, err = longlook("ask", squares, "Which?", *how, "--csv", "--clips", tmp_path)
    (row,) = csv.DictReader(io.StringIO(out))
    assert (
        code,
        row["at"],
        row["note"],
    ) == (0, "0:06:45", "a red square")
    assert "red" in err.splitlines()
    clip = Video(row["clip"])
    assert [colours_in(clip.frame_at(time).image) for time in (0, clip.duration / 2)] == [[], ["red"]]


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["info", "absent.mp4"], 2)])
def test_the_program_keeps_its_status_its_output_and_its_exit_handlers(arguments, status):
    handler = "import atexit, longlook.cli as cli; main = cli.main; "
    handler += "cli.main = lambda: (atexit.register(print, 'tidied'), main()); "
    program = f"{handler}from longlook.__main__ import run; run()"
    ended = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout.splitlines()[-1]) == (status, "tidied")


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


def test_find_takes_a_picture(longlook, squares, search_model, tmp_path):
    longlook("frame", squares, 405, "--out", tmp_path / "wanted.png")
    best = json.loads(longlook("find", squares, "--picture", tmp_path / "wanted.png", "--json")[1])[0]
    assert 403 <= best["time"] < 409


def test_find_says_what_matched_and_its_csv_holds_no_formula(
    longlook, squares, search_model, keywords_only, tmp_path
):
    (tmp_path / "said.srt").write_text("1\n00:01:00,000 --> 00:01:03,000\n=SUM(A1) is the budget\n")
    out = longlook(
        "find", squares, "budget", "--subtitles", tmp_path / "said.srt", "--in", "speech", "--csv"
    )[1]
    (row,) = csv.DictReader(io.StringIO(out))
    assert (row["time"], row["matched"], row["quote"]) == ("60.0", "speech", "'=SUM(A1) is the budget")


def test_find_all_lists_what_the_model_confirms_and_how_much_was_examined(
    longlook, squares, search_model, model
):
    model.respond = lambda r: json.dumps(
        {"note": "a square", "matches": bool(colours_in(r.pictures[0].image))}
    )
    _, out, err = longlook("find", squares, "red", "--all", "--csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (row["note"], 403 <= float(row["time"]) < 409) == ("a square", True)
    assert "Found     1\nSeen      of 10:00, searched 10:00" in err


def test_chat_answers_each_line_and_remembers(longlook, squares, model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Which colour?\n\nIs it large?\nexit\nNever asked\n"))
    code, out, _ = longlook("chat", squares, "--from", 403, "--to", 409, "--strategy", "uniform", "--json")
    assert (code, [json.loads(line)["question"] for line in out.splitlines()]) == (
        0,
        ["Which colour?", "Is it large?"],
    )
    assert "Q: Which colour?\nA: red (evidence at 6:43" in model.requests[-1].messages[0].text


def test_ask_saves_a_report(longlook, squares, model, tmp_path):
    longlook("ask", squares, "Which <b>one</b>?", "--strategy", "uniform", "--report", tmp_path / "a.html")
    assert "Which &lt;b&gt;one" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_ctrl_c_gives_the_best_answer_so_far(longlook, squares, search_model, model, monkeypatch):
    embed, model.small = search_model.embed_pictures, True

    async def interrupted_at_the_square(images, **options):
        if model.requests == [] and any(map(colours_in, images)):
            Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        return await embed(images, **options)

    async def never_done(*_, **__):
        await asyncio.sleep(60)

    monkeypatch.setattr(search_model, "embed_pictures", interrupted_at_the_square)
    monkeypatch.setattr("longlook.index.screen.ScreenText.build", never_done)
    monkeypatch.setattr("longlook.index.combined._SHARES", {"picture": 1, "speech": 1, "screen": 1})
    code, out, err = longlook("ask", squares, "What is the square?", "--json")
    answer = json.loads(out)
    assert (code, answer["text"], answer["status"], answer["exhausted"]) == (
        0,
        "red",
        "out_of_budget",
        "interrupt",
    )
    assert "Ctrl-C again" in err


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
        (["find", "VIDEO"], "QUERY in quotes or --picture"),
        (["find", "VIDEO", "--picture", __file__], "as a picture"),
        (["find", "VIDEO", "red", "--in", "smell"], "--in cannot be"),
        (["find", "VIDEO", "red", "--max-cost", "1"], "--all"),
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
