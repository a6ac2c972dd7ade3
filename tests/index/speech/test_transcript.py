from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import longlook
from longlook.cli.transcript import transcript
from longlook.errors import InputError
from longlook.index.subtitles import Cue
from longlook.index.subtitles.formats import read_file
from longlook.index.subtitles.writing import as_text
from tests.index.speech.tones import film

app = typer.Typer()
app.command()(transcript)


@pytest.fixture(autouse=True)
def beside_a_video(tmp_path, monkeypatch, ears):
    monkeypatch.chdir(tmp_path)
    film("talk.mkv", 10, [(5, 3, 5), (6, 7, 9)])


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


def subtitle(name, text):
    Path(name).write_text(as_text([Cue(1, 2, text)], "srt"))


def test_text_goes_to_standard_output():
    assert run("talk.mkv") == "[0:03] Word 5.\n[0:07] Word 6.\n"
    assert run("talk.mkv --from 6 --language de") == "[0:07] Word 6 in de.\n"


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_a_file_reads_back_and_is_not_replaced_unasked(format):
    run(f"talk.mkv -o out.{format}")
    assert read_file(Path(f"out.{format}"), 10) == longlook.transcribe("talk.mkv")
    assert Path(f"out.{format}").read_text() == run(f"talk.mkv --format {format}")
    with pytest.raises(InputError, match="--overwrite"):
        run(f"talk.mkv --from 6 -o out.{format}")
    run(f"talk.mkv --from 6 -o out.{format} --overwrite")
    assert len(read_file(Path(f"out.{format}"), 10)) == 1


def test_text_stays_text():
    cues = [Cue(1, 2, r"x < y & {z} in C:\new, 你好")]
    assert cues[0].text in as_text(cues, "srt")
    assert "x &lt; y &amp; {z}" in as_text(cues, "vtt")


def test_only_files_with_no_subtitles_are_transcribed(ears):
    film("then.mkv", 10, [(7, 3, 5)])
    subtitle("talk.en.srt", "Hello")
    subtitle("talk.pt-BR.srt", "Bom dia")
    assert run(".") == "[0:01] Hello\n[0:13] Word 7.\n"
    assert len(ears.heard) == 1
    assert run("talk.mkv --language pt") == "[0:01] Bom dia\n"
    assert run("talk.mkv --ignore-subtitles --to 6") == "[0:03] Word 5.\n"


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--language Portuguese", "not a language code"),
        ("-o out.doc", "Cannot tell a format"),
        ("-o . --format srt", "is a folder"),
        ("-o talk.mkv --format srt --overwrite", "the video itself"),
        ("--subtitles a.srt --ignore-subtitles", "Choose one"),
    ],
)
def test_bad_input(options, error):
    with pytest.raises(InputError, match=error):
        run(f"talk.mkv {options}")
