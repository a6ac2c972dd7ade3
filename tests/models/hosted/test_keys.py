"""A key goes to its provider and nowhere else: no other address, no log and no error."""

import logging
import subprocess
import sys
import traceback

import pytest

from longlook.errors import InputError
from longlook.models import ModelError, Request, open_model, user
from longlook.models.hosted.endpoint import PROVIDERS, find_endpoint
from longlook.settings import load_settings
from tests.models.hosted.server import MODELS
from tests.models.hosted.support import model_at, reply
from tests.models.hosted.wires import require

HELLO = Request([user("Hello.")])


@pytest.fixture
def keys(monkeypatch):
    variables = {variable for provider in PROVIDERS.values() for variable in provider.key_variables}
    for variable in {
        *variables,
        "OLLAMA_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_ORG_ID",
        "OPENAI_ADMIN_KEY",
    }:
        monkeypatch.setenv(variable, f"secret-{variable}")


def secrets_in(prompt):
    return {value.removeprefix("Bearer ") for value in prompt.headers.values() if "secret" in value}


@pytest.mark.parametrize("name", MODELS[:5])
def test_a_provider_gets_its_own_key_and_no_other(official, keys, monkeypatch, name):
    monkeypatch.setenv("LONGLOOK_API_KEY", "secret-for-my-server")
    reply(open_model(load_settings(model=name)), HELLO)
    own = f"secret-{PROVIDERS[name.partition(':')[0]].key_variables[0]}"
    assert secrets_in(official.prompts[0]) - {"secret-OPENAI_ORG_ID"} == {own}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("key", [None, "secret-for-my-server"])
def test_another_address_gets_only_the_key_meant_for_it(server, official, keys, monkeypatch, name, key):
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "Authorization: Bearer secret-gateway\nX-Team: secret-team")
    reply(model_at(server, name, api_key=key), HELLO)
    assert secrets_in(server.prompts[0]) == ({key} if key else set())
    assert not official.paths


@pytest.mark.parametrize("name", [MODELS[0], *MODELS[2:4], MODELS[5]])
def test_an_address_variable_never_takes_a_key_along(server, official, keys, monkeypatch, caplog, name):
    variable = PROVIDERS[name.partition(":")[0]].address_variables[0]
    monkeypatch.setenv(variable, server.url)
    monkeypatch.setenv("LONGLOOK_API_KEY", "secret-for-my-server")
    reply(open_model(load_settings(model=name)), HELLO)
    assert not secrets_in(server.prompts[0])
    assert not official.paths
    assert variable in caplog.text


def test_an_address_variable_that_leaves_the_machine_is_refused(keys, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid/v1")
    with pytest.raises(InputError, match=r"OPENAI_BASE_URL.*--base-url"):
        find_endpoint(load_settings(model="openai:gpt-4.1"))


@pytest.mark.parametrize("name", [MODELS[0], *MODELS[2:4]])
def test_a_redirect_is_not_followed(server, official, name):
    server.respond = lambda path, headers, data: (
        307,
        {},
        {"Location": official.url.removesuffix("/v1") + path},
    )
    with pytest.raises(ModelError, match="redirects"):
        reply(model_at(server, name, api_key="secret"), HELLO)
    assert not official.paths


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(server, official, monkeypatch):
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", official.url.removesuffix("/v1"))
    reply(model_at(server), HELLO)
    assert not official.paths


@pytest.mark.parametrize("name", [MODELS[0], *MODELS[2:4], MODELS[-1]])
@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_that_the_server_repeats_reaches_no_error_or_log(server, caplog, name, status):
    key = "secret-" + "k" * 20
    server.answer = lambda prompt: require(False, f"Bad call with {key}", status)
    with caplog.at_level(logging.DEBUG), pytest.raises(ModelError) as caught:
        reply(model := model_at(server, name, api_key=key), HELLO)
    assert key not in "".join([*traceback.format_exception(caught.value), caplog.text, repr(vars(model))])


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"model": "gpt-5"}, "--model openai:gpt-5"),
        ({"model": "claude-opus-5"}, "--model anthropic:claude-opus-5"),
        ({"model": "qwen3.5:9b"}, "--model ollama:qwen3.5:9b"),
        ({"model": "llava:latest"}, "--model ollama:llava:latest"),
        ({"model": "Qwen/Qwen3.5-9B"}, "--model local:Qwen/Qwen3.5-9B"),
        ({"model": "gemini:gemini-3.5-flash"}, "Unknown provider 'gemini'.*google"),
        ({"model": "openai:"}, "openai:NAME"),
        ({"model": "openrouter:gpt-5"}, "MAKER/NAME"),
        ({"model": "anthropic:claude-opus-5"}, "Set ANTHROPIC_API_KEY"),
        ({"model": "m", "base_url": "box.invalid:8000"}, "http://"),
        ({"model": "m", "base_url": "http://box.invalid:port"}, "http://"),
        ({"model": "m", "base_url": "http://me:secret@box.invalid"}, "LONGLOOK_API_KEY"),
        ({"model": "m", "base_url": "http://box.invalid/v1?key=secret"}, "LONGLOOK_API_KEY"),
        ({"model": "m", "base_url": "http://box.invalid", "api_key": "“secret”"}, "Set it again"),
    ],
)
def test_bad_input_names_the_cure(settings, cure):
    with pytest.raises(InputError, match=cure) as caught:
        find_endpoint(load_settings(**settings))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_an_address_may_be_pasted_in_any_usual_form(path):
    endpoint = find_endpoint(load_settings(model="m", base_url=f"http://box.invalid:8000{path}"))
    assert endpoint.address == "http://box.invalid:8000/v1"


@pytest.mark.parametrize(
    ("value", "host"),
    [("0.0.0.0", "127.0.0.1:11434"), (":9", "127.0.0.1:9"), ("box.invalid", "box.invalid:11434")],
)
def test_ollamas_own_variable_is_read(monkeypatch, value, host):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert find_endpoint(load_settings(model="ollama:gemma4")).host == host


def test_opening_a_model_sends_nothing_and_imports_one_client_library(server):
    script = (
        "import sys; from longlook.models import open_model; from longlook.settings import load_settings;"
        f"open_model(load_settings(model='m', base_url='{server.url}'));"
        "print(*{'openai', 'anthropic', 'google.genai', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["openai"]
    assert not server.paths
