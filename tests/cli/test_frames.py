import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from longlook.cli import frames, search
from longlook.errors import InputError
from longlook.evaluation import indexing
from longlook.video import Video
from tests.video.media import number_in, write

app = typer.Typer()
for command in (frames.info, frames.frame, frames.sheet, frames.clip):
    app.command()(command)


@pytest.fixture(autouse=True)
def beside_a_video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("talk.mp4")


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout.strip()


def test_info():
    assert run("info talk.mp4") == "talk.mp4: 0:06.0, 160x96, 25 fps"
    write("talk2.mp4")
    assert run("info .").endswith("2 files, 0:12.0 in all")
    facts = json.loads(run("info . --json"))
    assert [facts["duration"], *(file["offset"] for file in facts["files"])] == [12, 0, 6]


def test_frame_prints_where_it_saved_the_picture():
    with Image.open(run("frame talk.mp4 0:03 --size 80 -o new/a.png")) as image:
        assert (number_in(image), image.size, image.format) == (75, (80, 48), "PNG")


def test_sheet_covers_the_range_asked():
    with Image.open(run("sheet talk.mp4 -n 2 --from 1.5 --to 3.5 --cell 160")) as image:
        assert number_in(image.crop((0, image.height - 96, 160, image.height))) == 50


def test_clip():
    assert number_in(Video(run("clip talk.mp4 1 2.5")).frame_at(1).image) == 50


@pytest.mark.parametrize("line", ["frame talk.mp4 1", "sheet talk.mp4", "clip talk.mp4 1 2"])
def test_a_default_name_never_replaces_a_file(line):
    first = Path(run(line))
    first.write_text("mine")
    assert Path(run(line)).exists()
    assert first.read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frame talk.mp4 soon", "not a time"),
        ("frame talk.mp4 1 -o talk.mp4", "ends in .jpg"),
        ("frame talk.mp4 1 -o talk.mp4/a.jpg", "Cannot write"),
        ("sheet talk.mp4 -n 1000000", "too large"),
        ("clip talk.mp4 1 2 -o .", "Cannot write"),
        ("clip talk.mp4 2 1", "start before the end"),
    ],
)
def test_bad_input_leaves_nothing_behind(line, message):
    with pytest.raises(InputError, match=message):
        run(line)
    assert [path.name for path in Path().iterdir()] == ["talk.mp4"]


def test_help_needs_no_heavy_import():
    check = "import sys, longlook.cli.frames; sys.exit(bool({'av', 'numpy', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Its names cannot hold such characters.")
@pytest.mark.parametrize("line", ["info .", "frame . 1", "clip . 1 2"])
def test_a_name_cannot_steer_the_terminal(line):
    Path("talk.mp4").rename("talk\x1b]0;title\x07.mp4")
    assert "talk]0;title" in run(line)


def test_an_index_on_a_cluster_is_of_the_sources_asked_for(monkeypatch):
    asked = {}
    monkeypatch.setattr(indexing, "build_index_on", lambda *_, **keywords: asked.update(keywords) or [])
    search.index("talk.mp4", sources="speech", ray="auto")
    assert asked["sources"] == "speech"
