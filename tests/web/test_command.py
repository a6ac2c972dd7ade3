import signal
import socket
import subprocess
import sys

import httpx2
import pytest
from typer.testing import CliRunner

from longlook import InputError
from longlook.cli import app


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT for one process.")
def test_serve_prints_its_address_and_stops_on_ctrl_c(films):
    command = [sys.executable, "-m", "longlook", "serve", films, "--port", "0", "--token", "ключ a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert httpx2.get(address, trust_env=False, timeout=60).is_success
            assert httpx2.get(address.partition("?")[0], trust_env=False).status_code == 401
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 130
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "another --port"), (["missing"], "Check the path"), (["--strategy", "guess"], "no strategy")],
)
def test_mistakes_show_before_serving(films, arguments, words):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=words):
        port = str(taken.getsockname()[1])
        CliRunner().invoke(app, ["serve", str(films), "--port", port, *arguments], catch_exceptions=False)
