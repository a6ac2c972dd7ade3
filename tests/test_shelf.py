"""What a server may read, and what it keeps open."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from longlook import shelf as shelving
from longlook.errors import InputError
from longlook.index.subtitles import load_subtitles
from longlook.shelf import Shelf
from tests.video.conftest import notices  # noqa: F401
from tests.video.media import number_in, write
from tests.video.test_sources import site  # noqa: F401


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write(tmp_path_factory.mktemp("original") / "a.mp4", numbers=range(50))


@pytest.fixture
def root(tmp_path, original):
    """`videos` is given to the shelf, and `videos-private` is not."""
    for name in ("videos/a.mp4", "videos/cam/2.mp4", "videos/cam/10.mp4", "videos-private/secret.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(original, tmp_path / name)
    subtitle(tmp_path / "videos-private/secret.srt", "secret")
    return tmp_path / "videos"


def subtitle(path, text):
    path.write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{text}\n")


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    if not path.is_symlink():
        pytest.skip("Windows makes links only in developer mode.")


def said(video):
    return [cue.text for cue in load_subtitles(video).cues]


def test_videos_and_folders_of_them_are_listed_and_open(root, original):
    for name in (".hidden/b.mp4", "node_modules/b.mp4"):
        (root / name).parent.mkdir()
        shutil.copy(original, root / name)
    (root / "app.ts").write_text("export const port = 80")
    write(root / "tv.ts", numbers=range(50))
    shelf = Shelf([root])
    durations = {name: shelf.open(name).duration for name in shelf.names()}
    assert list(durations.items()) == [
        ("videos/", 4),
        ("videos/a.mp4", 2),
        ("videos/cam/", 4),
        ("videos/cam/2.mp4", 2),
        ("videos/cam/10.mp4", 2),
        ("videos/tv.ts", 2),
    ]
    assert shelf.names("videos/cam") == ["videos/cam/", "videos/cam/2.mp4", "videos/cam/10.mp4"]
    assert shelf.open("videos/a.mp4") is shelf.open("a.mp4") is shelf.open(str(root / "a.mp4"))


def test_roots_of_one_name_stay_apart(root, original):
    shelf = Shelf([root / "a.mp4", original, original])
    assert {name: shelf.open(name).files[0].path for name in shelf.names()} == {
        "a.mp4": root / "a.mp4",
        "a-2.mp4": original,
    }


def test_a_long_list_is_cut_and_says_so(root, monkeypatch, notices):  # noqa: F811
    monkeypatch.setattr(shelving, "_MAX_NAMES", 1)
    assert Shelf([root]).names() == ["videos/a.mp4"]
    assert "too many" in notices[0]


@pytest.mark.parametrize(
    "name",
    [
        "../videos-private/secret.mp4",
        "../videos-private/absent.mp4",
        "videos/../../videos-private/secret.mp4",
        "{outside}/secret.mp4",
        "videos/{outside}/secret.mp4",
        "file://{outside}/secret.mp4",
        "link.mp4",
        "door/secret.mp4",
        "door",
        "..",
        "",
        "a\0.mp4",
    ],
)
def test_nothing_outside_opens(root, name):
    outside = root.with_name("videos-private")
    if name.startswith(("link", "door")):
        link(root / "link.mp4", outside / "secret.mp4")
        link(root / "door", outside)
    shelf = Shelf([root])
    with pytest.raises(InputError, match="is not under"):
        shelf.open(name.format(outside=outside))
    assert not [name for name in shelf.names() if "link" in name or "door" in name]


def test_links_are_followed_only_while_they_stay_inside(root, notices):  # noqa: F811
    outside = root.with_name("videos-private")
    link(root / "cam/3.mp4", outside / "secret.mp4")
    link(root / "cam/4.mp4", root / "a.mp4")
    link(root / "cam/2.srt", outside / "secret.srt")
    link(root / "a.srt", outside / "secret.srt")
    shelf = Shelf([root])
    assert [file.path.name for file in shelf.open("cam").files] == ["2.mp4", "4.mp4", "10.mp4"]
    assert (
        said(shelf.open("cam"))
        == said(shelf.open("a.mp4"))
        == said(Shelf([root / "a.mp4"]).open("a.mp4"))
        == []
    )
    assert "3.mp4 is left out" in notices[0]


def test_a_single_file_brings_its_subtitles_but_not_its_neighbours(root):
    subtitle(root / "cam/2.en.srt", "hello")
    shelf = Shelf([root / "cam/2.mp4"])
    assert said(shelf.open("2.mp4")) == ["hello"]
    for name in (root / "cam/10.mp4", root / "cam", "2.mp4/../10.mp4"):
        with pytest.raises(InputError, match="is not under"):
            shelf.open(str(name))


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile door/secret.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\ndoor/secret.mp4\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_leads_nowhere(root, script, name):
    link(root / "door", root.with_name("videos-private"))
    (root / name).write_text(script)
    with pytest.raises(InputError, match="not a video"):
        Shelf([root]).open(name)


def test_a_url_is_fetched_only_when_allowed(root, site):  # noqa: F811
    url = f"{site.url}/videos/a.mp4"
    with pytest.raises(InputError, match="--urls"):
        Shelf([root]).open(url)
    assert not site.asked
    shelf = Shelf([root], urls=True)
    assert shelf.open(url).duration == 2
    assert shelf.open(url) is shelf.open(url)


def test_a_changed_video_is_opened_again(root):
    shelf = Shelf([root])
    assert (number_in(shelf.open("a.mp4").frame_at(0).image), said(shelf.open("a.mp4"))) == (0, [])
    write(root / "a.mp4", numbers=range(100, 200), delay=-4)
    assert (number_in(shelf.open("a.mp4").frame_at(0).image), shelf.open("a.mp4").duration) == (100, 4)
    subtitle(root / "a.srt", "new")
    assert said(shelf.open("a.mp4")) == ["new"]
    assert shelf.open("cam").duration == 4
    shutil.copy(root / "a.mp4", root / "cam/11.mp4")
    assert shelf.open("cam").duration == 8


def test_clients_share_a_video_and_only_recent_ones_are_kept(root, monkeypatch):
    monkeypatch.setattr(shelving, "_MAX_OPEN", 2)
    shelf = Shelf([root])
    with ThreadPoolExecutor(20) as threads:
        (first,) = set(threads.map(shelf.open, ["a.mp4"] * 20))
    shelf.open("cam/2.mp4"), shelf.open("cam/10.mp4")
    assert shelf.open("a.mp4") is not first
    assert number_in(first.frame_at(1).image) == 25
