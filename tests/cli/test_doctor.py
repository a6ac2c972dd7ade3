import json

import pytest
import typer
from typer.testing import CliRunner

from longlook.cli.doctor import doctor
from longlook.paths import config_file
from longlook.settings import load_settings
from tests.models.hosted.server import Server
from tests.models.hosted.support import official, read_colours  # noqa: F401

app = typer.Typer()
app.command()(doctor)


def examinee(prompt):
    if "code word" in prompt.text and not prompt.pictures:
        return "walrus" if "walrus" in prompt.text else "I do not know."
    return read_colours(prompt)


@pytest.fixture
def server(monkeypatch):
    """As on a plain install, which also spares these tests the import of torch."""
    monkeypatch.setattr("longlook.extras.find_spec", lambda package: package != "torch")
    with Server(examinee) as running:
        yield running


def examine(server, *flags, model="any-name"):
    result = CliRunner().invoke(app, ["--model", model, "--base-url", server.url, "--json", *flags])
    checks = {check["name"]: check for check in json.loads(result.stdout)}
    failed = {name: check["detail"] for name, check in checks.items() if check["status"] == "failed"}
    assert result.exit_code == bool(failed)
    return checks, failed


@pytest.mark.parametrize("model", ["any-name", "ollama:qwen3.5:9b", "anthropic:claude-haiku-4-5"])
def test_a_sound_model_passes(server, model):
    server.script, server.wait = ["rate_limit"], 0.01
    checks, failed = examine(server, model=model)
    assert not failed
    assert {checks[name]["status"] for name in ("decoding", "pictures", "context", "tools")} == {"ok"}
    assert ".[local]" in checks["device"]["detail"]
    assert not config_file().exists()


def test_a_server_without_counts_takes_three_calls(server):
    server.counts_tokens = False
    assert not examine(server)[1]
    assert len(server.paths) == 3


def test_a_blind_model_fails_and_is_not_saved(server):
    server.blind = True
    assert "'blue'" in examine(server, "--save")[1]["pictures"]
    assert not config_file().exists()


@pytest.mark.parametrize(
    ("model", "counts"), [("any-name", True), ("any-name", False), ("ollama:gemma4", True)]
)
def test_a_short_context_fails(server, model, counts):
    server.context, server.counts_tokens, server.is_ollama = 4096, counts, "ollama" in model
    assert list(examine(server, model=model)[1]) == ["context"]


def test_a_model_that_calls_no_tool_gets_a_warning(server):
    server.answer = lambda prompt: "yellow"
    checks, failed = examine(server)
    assert (checks["tools"]["status"], failed) == ("warning", {})


def test_a_bad_key_ends_the_checks(server):
    server.key = "right"
    assert "LONGLOOK_API_KEY" in examine(server)[1]["pictures"]
    assert len(server.paths) == 1


def test_a_cache_that_cannot_be_written_fails(server, home):
    (home / "cache").write_text("a file is in the way")
    assert "LONGLOOK_HOME" in examine(server)[1]["cache"]


def test_the_model_is_saved_without_its_key(server, monkeypatch):
    monkeypatch.setenv("LONGLOOK_API_KEY", "secret")
    examine(server, "--save")
    assert (load_settings().model, load_settings().base_url) == ("any-name", server.url)
    assert "secret" not in config_file().read_text()
