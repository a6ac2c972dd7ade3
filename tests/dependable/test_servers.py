"""Every strategy, through loopback servers that fail and that enforce their limits."""

from contextlib import suppress

import pytest

import longlook
from longlook.models import ModelError
from longlook.run import gate, history
from tests.dependable.contestants import CONTESTANTS, QUESTION, SHOWN, square_video
from tests.models.hosted.server import FAULTS, Server
from tests.models.hosted.support import official  # noqa: F401
from tests.models.hosted.wires import require

WIRES = {
    "uniform": "openrouter:openai/gpt-4.1",
    "scout": "anthropic:claude-sonnet-5-5",
    "atlas": "openai:gpt-6.1-sol",
    "lenswalk": "google:gemini-3.5-flash",
    "zoomer": "openai-chat:gpt-4.1",
}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return square_video(tmp_path_factory.mktemp("square"), "green")


@pytest.fixture(params=CONTESTANTS)
def name(request):
    return request.param


@pytest.fixture
def server(name):
    with Server(CONTESTANTS[name].answer) as running:
        yield running


@pytest.fixture
def ask(video, name, server, monkeypatch):
    monkeypatch.setattr(gate, "FIRST_PAUSE", 0.001)

    def asking(model=WIRES[name], question=QUESTION, **flags):
        strategy = CONTESTANTS[name].strategy
        return longlook.ask(video, question, None, strategy, model, base_url=server.url, **flags)

    return asking


def test_each_passing_fault_is_survived(ask, server):
    """Time-outs are slow, so they are left to the benchmark."""
    lost, spoilt = ["rate_limit", "drop", "cut_off"], ["server_error", "empty", "refusal", "no_usage"]
    for server.script in (lost, spoilt):
        answer = ask()
        assert answer.text == "green"
        assert any(SHOWN[0] <= item.time < SHOWN[1] for item in answer.evidence)
    assert set(FAULTS) - set(server.injected) == {"timeout"}


def test_a_refusal_or_a_cut_reply_in_mid_search_is_not_taken_for_a_finding(ask, server):
    server.script = [None, "refusal", "cut_off"]
    assert ask().text == "green"


def test_a_spent_quota_stops_the_run_at_once_and_keeps_its_trace(ask, server):
    server.script = ["quota"] * 9
    with pytest.raises(ModelError, match="quota or credit"):
        ask()
    assert len(server.paths) == 1
    assert history.load("last").status == "failed"


def test_a_picture_limit_that_only_the_server_knows_is_learned_and_kept(ask, server, name):
    def two_at_most(prompt):
        require(len(prompt.pictures) <= 2, "At most 2 image(s) may be provided in one prompt.")
        return CONTESTANTS[name].answer(prompt)

    server.answer = two_at_most
    assert ask("any-name").text == "green"


def guessing(answer):
    """A model that lacks what it needs still speaks with confidence."""

    def guess(prompt):
        with suppress(LookupError, StopIteration, ValueError):
            return answer(prompt)
        return "Answer: blue"

    return guess


def test_a_server_that_ignores_pictures_gives_an_error_not_an_answer(ask, server):
    server.blind, server.answer = True, guessing(server.answer)
    with pytest.raises(ModelError, match="ignores pictures"):
        ask("any-name")


def test_a_context_that_is_cut_silently_gives_an_error_not_an_answer(ask, server):
    server.is_ollama, server.context, server.picture_tokens = True, 4096, 3900
    server.answer = guessing(server.answer)
    with pytest.raises(ModelError, match="context"):
        ask("ollama:gemma4")


def test_the_cost_limit_holds_while_calls_are_lost(ask, server, monkeypatch):
    monkeypatch.setenv("LONGLOOK_INPUT_PRICE", "10")
    monkeypatch.setenv("LONGLOOK_OUTPUT_PRICE", "10")
    monkeypatch.setattr(gate, "ATTEMPTS", 1000)
    monkeypatch.setattr(gate, "FIRST_PAUSE", 0)
    server.fault_rate, server.faults = 1, ["drop"]
    answer = ask("openai-chat:gpt-4.1", max_cost=0.3)
    assert (answer.status, answer.exhausted, answer.evidence) == ("out_of_budget", "cost", [])
    assert 0 < server.billed.tokens * 10 / 1e6 <= answer.usage.cost_usd <= 0.3
