"""The command line with no network, on a legacy console, and with names that need care."""

import json
import os
import re
import subprocess
import sys

import av
import pytest
from PIL import Image, ImageDraw, ImageFont

import longlook
from longlook.models.embedded.defaults import SEARCH_MODEL
from tests.dependable.contestants import CONTESTANTS, QUESTION, square_video
from tests.models.hosted.server import Server

# Runs each command of a JSON list in one process. An attempt to reach another machine ends it at once.
_SCRIPT = """
import json, os, sys

def watch(event, arguments):
    host = {"socket.connect": lambda: arguments[1][0], "socket.getaddrinfo": lambda: arguments[0]}.get(event)
    if host and host() not in ("127.0.0.1", b"127.0.0.1"):
        print("It turned to the network:", host(), file=sys.stderr, flush=True)
        os._exit(3)

sys.addaudithook(watch)
from longlook.cli import main

for sys.argv[1:] in json.loads(sys.stdin.buffer.read()):
    try:
        main()
    except SystemExit as exit:
        if exit.code:
            raise
"""


def offline(commands, **variables):
    kept = {name: value for name, value in os.environ.items() if not re.search("proxy|offline", name, re.I)}
    ended = subprocess.run(
        [sys.executable, "-c", _SCRIPT],
        input=json.dumps(commands, default=str).encode(),
        env=kept | variables,
        capture_output=True,
    )
    assert ended.returncode == 0, ended.stderr.decode(errors="replace")
    return ended.stdout


def test_a_server_of_ones_own_needs_no_network_no_utf8_console_and_no_name_that_windows_refuses(
    tmp_path, home
):
    video = square_video(tmp_path, "red").rename(tmp_path / "día 1 世界.mp4")
    video.with_suffix(".srt").write_bytes(
        "1\r\n00:01:20,000 --> 00:01:30,000\r\nOlá, 世界\r\n".encode("utf-16")
    )
    with Server(CONTESTANTS["scout"].answer) as server:
        model = ["--model", "any-name", "--base-url", server.url]
        commands = [
            ["ask", video, f"{QUESTION} 世界", *model, "--report", tmp_path / "世界.html"],
            ["transcript", video],
            ["runs"],
            ["runs", "show"],
            ["cache"],
        ]
        printed = offline(commands, PYTHONIOENCODING="cp1252").decode("cp1252")
    assert printed.count("día 1 \\u4e16\\u754c.mp4") >= 2 and "Olá" in printed
    assert f"{QUESTION} 世界" in (tmp_path / "世界.html").read_text("utf-8")
    assert not [path for path in home.rglob("*") if re.search(r'[<>:"\\|?*]|[. ]$', path.name)]


def test_half_a_character_from_the_terminal_does_not_stop_a_question(tmp_path):
    with Server(CONTESTANTS["uniform"].answer) as server:
        video = square_video(tmp_path, "red")
        answer = longlook.ask(video, "Caf\udce9?", None, "uniform:frames=8", "any-name", base_url=server.url)
    assert answer.text == "red"


def talk(folder):
    """Three seconds of a slide and a voice."""
    subprocess.run(["espeak-ng", "-w", folder / "voice.wav", "The budget was approved today."], check=True)
    slide = Image.new("RGB", (320, 180), "white")
    ImageDraw.Draw(slide).text((20, 70), "Budget plan for next year", "black", ImageFont.load_default(22))
    with av.open(folder / "voice.wav") as voice, av.open(folder / "talk.mkv", "w") as file:
        picture, sound = file.add_stream("mpeg4", 1, width=320, height=180), file.add_stream("flac", 22050)
        for frame in [*(av.VideoFrame.from_image(slide) for _ in range(3)), None]:
            file.mux(picture.encode(frame))
        for frame in [*voice.decode(), None]:
            file.mux(sound.encode(frame))
    return folder / "talk.mkv"


@pytest.mark.real_models
def test_downloaded_models_need_no_network(tmp_path):
    from longlook.models.embedded import hub, sentences

    small, whisper = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "openai/whisper-tiny"
    for name in (small, whisper, SEARCH_MODEL, sentences.SENTENCE_MODEL, sentences.RANKING_MODEL):
        hub.fetch(name)
    video, options = talk(tmp_path), ["--option", "Yes", "--option", "No", "--json"]
    commands = [
        ["find", video, "the budget", "--json"],
        ["ask", video, "Is it red?", *options, "--model", f"local:{small}", "--strategy", "uniform:frames=1"],
    ]
    printed = offline([*commands, ["transcript", video]], LONGLOOK_SPEECH_MODEL=whisper)
    moments, answer, said = printed.split(b"\n", 2)
    assert "screen" in json.loads(moments)[0]["matched"]
    assert json.loads(answer)["status"] == "answered"
    assert re.search(rb"[a-z]{3}", said)
