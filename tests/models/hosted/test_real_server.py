"""`ask` and `doctor` against a server that we did not write."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import longlook
from tests.models.hosted.support import write_video

pytestmark = pytest.mark.real_models
MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("serve") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host", "127.0.0.1"]
    with (
        log.open("w") as out,
        subprocess.Popen([*command, "--port", str(port)], stdout=out, stderr=out) as serve,
    ):
        try:
            while not listening(port):
                assert serve.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            serve.terminate()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_ask(url, tmp_path):
    video = write_video(tmp_path / "red.mp4", "red", (448, 112))  # wide, so the server cuts few tiles
    question, options = "What colour is the screen?", ["Blue", "Green", "Red"]
    answer = longlook.ask(
        video, question, options, "uniform", MODEL, base_url=url, start=30, end=45, max_frames=1
    )
    assert (answer.status, answer.text) == ("answered", "Red")
    assert answer.usage.input_tokens > 64


def test_doctor(url):
    command = [sys.executable, "-m", "longlook", "doctor", "--model", MODEL, "--base-url", url, "--json"]
    checks = {check["name"]: check["status"] for check in json.loads(subprocess.check_output(command))}
    assert [checks[name] for name in ("decoding", "device", "pictures", "context")] == ["ok"] * 4
