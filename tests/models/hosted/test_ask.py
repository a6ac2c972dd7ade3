"""Whole runs against loopback servers."""

import asyncio
import json
import subprocess
import sys

import pytest

import longlook
from benchmarks.faults import measure
from longlook.errors import InputError
from longlook.models import ModelError
from longlook.models.hosted.endpoint import PROVIDERS
from longlook.run import Budget, Question, Run, gate
from longlook.run.budget import OutOfBudget
from longlook.video import Video
from tests.models.hosted.support import model_at, showing, spot_colour, write_video

QUESTION = "Which colour interrupts the grey?"


@pytest.fixture
def video(tmp_path, server, monkeypatch):
    server.answer = spot_colour
    monkeypatch.setattr(gate, "FIRST_PAUSE", 0.01)
    return write_video(tmp_path / "red.mp4", "red")


def ask(video, server, model="any-name", **flags):
    return longlook.ask(video, QUESTION, ["blue", "red"], "uniform", model, base_url=server.url, **flags)


def test_runs_survive_passing_faults(video, monkeypatch):
    monkeypatch.setenv("LONGLOOK_TIMEOUT_SECONDS", "3")
    endings, faults = asyncio.run(measure(video.parent, runs=28, rate=0.3))
    assert len(faults) > 5
    assert endings["right"] >= 26
    assert all(ending == "right" or ending.endswith("trace kept") for ending in endings)


def test_a_failed_run_keeps_its_trace_and_no_file_holds_the_key(video, server, home, monkeypatch):
    monkeypatch.setenv("LONGLOOK_API_KEY", key := "secret-" + "k" * 20)
    assert ask(video, server).choice == "B"
    server.key = "another"
    with pytest.raises(ModelError, match="refused the key"):
        ask(video, server)
    assert len(list(home.glob("runs/*/trace.jsonl"))) == 2
    assert not any(key.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_frames_are_not_thinned_for_being_billed_as_more_than_the_context(video, server):
    assert ask(video, server, "openai:gpt-4o-mini").usage.frames == 32


def test_a_cost_limit_without_a_price_is_refused_before_any_call(video, server):
    with pytest.raises(InputError, match="LONGLOOK_INPUT_PRICE"):
        ask(video, server, max_cost=1)
    assert not server.paths


@pytest.mark.parametrize("name", ["openai-chat:gpt-4.1", "anthropic:claude-sonnet-5-5", "any-name"])
def test_parallel_calls_with_faults_stay_within_the_cost_limit(video, server, name):
    server.fault_rate, server.faults, server.delay = 0.5, ("cut_off", "drop", "no_usage", "empty"), 0.02
    model, limit = model_at(server, name, input_price=10, output_price=10), 0.25
    run = Run(Video(video), Question(QUESTION), model, Budget(999, 10**9, cost=limit), (0, 60))

    async def until_refused():
        with pytest.raises((OutOfBudget, ModelError)):
            while True:
                await run.call(showing("red", "red", max_tokens=2000), role="worker")

    async def workers():
        await asyncio.gather(*(until_refused() for _ in range(7)))

    asyncio.run(workers())
    assert 0 < server.billed.tokens * 10 / 1e6 <= run.ledger.spent.cost_usd + 1e-9 <= limit
    assert run.ledger.exhausted == "cost"


def test_keys_in_the_environment_do_not_choose_a_provider(video, official, monkeypatch):
    for provider in PROVIDERS.values():
        for variable in provider.key_variables:
            monkeypatch.setenv(variable, "secret")
    monkeypatch.setitem(sys.modules, "longlook.models.embedded", None)  # as if it were not installed
    with pytest.raises((ImportError, InputError)):
        longlook.ask(video, QUESTION, strategy="uniform")
    assert not official.paths


@pytest.mark.parametrize("strategy", ["uniform", "scout"])
def test_the_command_line_answers_without_torch(video, server, strategy):
    local = "torch transformers cv2 onnxruntime huggingface_hub sentencepiece safetensors tokenizers psutil"
    script = f"import sys; sys.modules.update(dict.fromkeys({local.split()})); "
    script += "from longlook.__main__ import run; run()"
    arguments = [
        "ask",
        video,
        QUESTION,
        "--strategy",
        strategy,
        "--model",
        "m",
        "--base-url",
        server.url,
        "--json",
    ]
    answer = json.loads(subprocess.check_output([sys.executable, "-c", script, *arguments]))
    assert (answer["status"], answer["text"]) == ("answered", "red")
