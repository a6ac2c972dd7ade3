import json
import subprocess
import sys

import pytest

from longlook import cache
from tests.cli.test_commands import longlook  # noqa: F401
from tests.report.stored import stored

URL = "https://example.com/talk?token=secret"


@pytest.fixture
def command(longlook):  # noqa: F811
    return lambda *arguments: longlook("cache", *arguments)


@pytest.fixture
def work(tmp_path, monkeypatch):
    """Entries by name, as processes that have ended left them."""
    monkeypatch.setattr("longlook.cache.claims.claim", lambda entry: None)
    download = cache.entry("downloads", 1, URL)
    videos = [tmp_path / "a.mp4", tmp_path / "b.mp4", download / "talk.mp4"]
    for video in videos:
        video.write_text(video.name)
    a, b, talk = map(cache.fingerprint, videos)
    entries = {
        "a": cache.entry("index", 1, a, "model"),
        "b": cache.entry("index", 1, b, "model"),
        "talk": cache.entry("speech", 1, talk),
        "a and b": cache.entry("captions", 1, [a, b]),
        "download": download,
    }
    for folder in entries.values():
        (folder / ".data").write_bytes(bytes(1_000_000))
    return entries


def test_sizes_are_given_by_kind(command, work):
    stored()
    sizes = json.loads(command("--json")[1])
    megabytes = {kind: (each["entries"], each["bytes"] // 10**6) for kind, each in sizes["kinds"].items()}
    assert megabytes == {"index": (2, 2), "speech": (1, 1), "captions": (1, 1), "downloads": (1, 1)}
    assert 10_000 < sizes["runs"]["bytes"] < 20_000
    lines = command()[1].splitlines()
    assert lines[0].startswith("The cache holds 5.0 MB of 20.0 GB")
    assert lines[1].split()[:3] == ["index", "2.0", "MB"]


@pytest.mark.parametrize(
    ("arguments", "cleared"),
    [
        ((), {"a", "b", "talk", "a and b", "download"}),
        (("index", "speech"), {"a", "b", "talk"}),
        (("--video", "a.mp4"), {"a", "a and b"}),
        (("index", "--video", "."), {"a", "b"}),
        (("--video", URL), {"talk", "download"}),
        (("--video", f"{URL}2"), set()),
    ],
)
def test_clearing_takes_what_was_named(command, work, tmp_path, monkeypatch, home, arguments, cleared):
    monkeypatch.chdir(tmp_path)
    assert command("clear", *arguments)[0] == 0
    assert {name for name, folder in work.items() if not folder.exists()} == cleared
    assert len(list(home.rglob(".data"))) == len(work) - len(cleared)


@pytest.mark.parametrize(
    "arguments", [("a.mp4",), ("..",), ("runs",), ("--video", "gone.mp4"), ("--video", "")]
)
def test_a_mistake_clears_nothing(command, work, arguments):
    assert command("clear", *arguments)[0] == 2
    assert all(folder.exists() for folder in work.values())


def test_nothing_else_is_touched_in_a_home_that_was_mistyped(command, work, home):
    stored()
    for name in (
        "cache/index/notes.txt",
        "cache/pip/wheels/.used",
        f"cache/index/{'a' * 32}/data",
        "thesis.txt",
    ):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    others = {file for file in home.rglob("*") if file.is_file() and file.parent not in work.values()}
    assert command("clear")[1] == "Freed 5.0 MB.\n"
    assert all(file.exists() for file in others)


def test_what_a_process_uses_is_kept_until_it_ends_even_by_a_kill(command, work, home):
    script = "from longlook import cache; print(cache.entry('index', 'busy'), flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as busy:
        busy.stdout.readline()
        assert "in use" in command("clear")[2]
        assert len(cache.stored()) == 1
        busy.kill()
    assert command("clear")[2] == ""
    assert not [*cache.stored(), *home.rglob(".claims*")]
