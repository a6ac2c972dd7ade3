"""The real command, with the official client on its standard input and output."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from longlook.cli.mcp import mcp
from longlook.errors import InputError
from longlook.times import parse_time
from longlook.video import Video
from tests.mcp import phone
from tests.mcp.host import command, hosting
from tests.video.test_sources import site  # noqa: F401

DIALOG = [0.05, 0.62, 0.95, 0.88]
WITHOUT_MODELS = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "rapidocr", "onnxruntime"]))
from longlook import looking
sheet = looking.sheet
looking.sheet = lambda *arguments: print("a library's stray output", flush=True) or sheet(*arguments)
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recordings") / "phone.mp4"
    return phone.record(path, 60, first=21.5, second=47, width=360, page_seconds=10)


def lit_button(frame):
    """The label of the invoice page's button that is yellow."""
    rows = [frame.getpixel((frame.width * 9 // 10, frame.height * (140 + 90 * n) // 800)) for n in range(4)]
    return [label for label, (_, _, blue) in zip(phone.PAGES["Invoices"], rows, strict=True) if blue < 128]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_first_dialog_is_found_with_no_model_installed(recording, home, mode):
    with hosting(command(recording.parent, prelude=WITHOUT_MODELS), mode=mode) as host:
        (name,) = host.call("list_videos")["videos"]
        assert host.call("overview", video=name)["image"].height > 1000
        times = host.call("highlights", video=name, count=4)["times"]
        looks = ((time, host.call("frames", video=name, times=[time])["image"]) for time in times)
        dimmed = next(time for time, image in looks if np.mean(image) < 160)
        change = host.call("find_change", video=name, start=parse_time(dimmed) - 6, end=dimmed, box=DIALOG)
        assert (change["before"]["time"], change["after"]["time"]) == ("0:21", "0:21.5")
        assert lit_button(host.call("frames", video=name, times=["0:21"])["image"]) == ["Export report"]
        cropped = host.call("crop", video=name, time=dimmed, box=DIALOG)
        assert (cropped["image"].width > 1000, "text" in cropped) == (True, False)
        clip = Path(host.call("clip", video=name, start=20, end=23)["path"])
        assert (clip.parent, Video(clip).duration) == (home / "clips", 3)


@pytest.mark.real_models
def test_the_first_dialog_is_found_by_its_words_and_read_exactly(recording):
    with hosting(command(recording)) as host:
        found = host.finish("search", video="phone.mp4", query="error", sources=["screen"])
        errors = [moment for moment in found["moments"] if "Error" in moment["quote"]]
        first = min(errors, key=lambda moment: parse_time(moment["time"]))
        assert phone.FIRST in host.finish("crop", video="phone.mp4", time=first["time"], box=DIALOG)["text"]


def test_the_flag_allows_urls(site, recording, tmp_path):  # noqa: F811
    shutil.copy(recording, tmp_path)
    url = f"{site.url}/phone.mp4"
    with hosting(command(recording, "--urls")) as host:
        assert host.finish("info", video=url)["seconds"] == 60


def test_a_whole_disk_or_home_is_never_served_unasked(monkeypatch):
    for folder in (Path.home(), Path.home().anchor):
        monkeypatch.chdir(folder)
        with pytest.raises(InputError, match="Name the videos' folder"):
            mcp()
