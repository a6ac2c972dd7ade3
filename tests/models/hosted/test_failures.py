"""What may pass is told from what will not, and is charged for honestly."""

import asyncio
import time

import pytest

from longlook.models import ModelError, PassingError, Request, Spend, user
from tests.models.hosted.server import MODELS, Server
from tests.models.hosted.support import model_at, read_colours, reply, showing
from tests.models.hosted.wires import require

HELLO = Request([user("Hello.")])
every_wire = pytest.mark.parametrize("name", MODELS[:5])


def failure(model, request=HELLO):
    with pytest.raises(ModelError) as caught:
        reply(model, request)
    assert "\n" not in str(caught.value)
    return caught.value


@every_wire
def test_passing_faults_take_one_call_each_and_say_what_they_cost(server, name):
    server.script = ["empty", "rate_limit", "server_error", "drop", "timeout"]
    model = model_at(server, name)
    empty = failure(model)
    assert (empty.spend.input_tokens, empty.spend.output_tokens) == (server.billed.input_tokens, 1)
    limited, broken, dropped = failure(model), failure(model), failure(model)
    late = failure(model_at(server, name, timeout_seconds=0.2))
    assert all(isinstance(each, PassingError) for each in (empty, limited, broken, dropped, late))
    assert (limited.wait, limited.spend, broken.spend) == (server.wait, Spend(), Spend())
    assert (dropped.spend, late.spend) == (None, None)
    assert len(server.paths) <= 5


def test_anthropics_format_needs_its_counts(server):
    server.script = ["no_usage"]
    error = failure(model_at(server, "anthropic:claude-sonnet-5-5"))
    assert isinstance(error, PassingError)
    assert error.spend is None


@every_wire
def test_a_bad_key_or_a_spent_quota_stops_at_once(server, name):
    server.key, server.script = "right", [None, "quota"]
    bad_key = failure(model_at(server, name, api_key="wrong"))
    spent = failure(model_at(server, name, api_key="right"))
    assert type(bad_key) is type(spent) is ModelError
    assert "Set LONGLOOK_API_KEY" in str(bad_key)
    assert "quota or credit" in str(spent)


@pytest.mark.parametrize(
    ("name", "status", "said", "cure"),
    [
        ("ollama:gemma4", 404, "model 'gemma4' not found", "ollama pull gemma4"),
        ("google:gemini-9", 404, "models/gemini-9 is not found", "Check --model"),
        ("any-name", 400, "This model's maximum context length is 4096 tokens.", "--max-model-len"),
        ("any-name", 500, "image input is not supported - hint: provide the mmproj", "vision model"),
        ("any-name", 400, "qwen3-8b is not a multimodal model", "vision model"),
        ("any-name", 413, "<html>\nToo large\n</html>", "LONGLOOK_PAYLOAD_MB"),
        ("any-name", 400, "Odd\nand \x1b[31m unheard of", "longlook doctor"),
    ],
)
def test_lasting_faults_name_their_cure(server, name, status, said, cure):
    server.answer = lambda prompt: require(False, said, status)
    error = failure(model_at(server, name), showing("red"))
    assert type(error) is ModelError
    assert cure in str(error)
    assert str(error).isprintable()


def test_nothing_listening_is_final_unless_the_server_has_answered():
    with Server(read_colours) as server:
        fresh, used = model_at(server, "ollama:gemma4"), model_at(server)
        reply(used, HELLO)
    assert type(error := failure(fresh)) is ModelError
    assert "ollama serve" in str(error)
    assert isinstance(failure(used), PassingError)


def test_a_wait_of_an_hour_is_not_sat_out(server):
    server.script, server.wait = ["rate_limit"], 3600
    assert type(error := failure(model_at(server))) is ModelError
    assert "60 minutes" in str(error)


def test_a_rate_limit_holds_back_other_calls_too(server):
    server.script, server.wait = ["rate_limit"], 0.5
    limited, other = model_at(server), model_at(server)
    started = time.monotonic()
    failure(limited)
    reply(other, HELLO)
    assert time.monotonic() - started >= server.wait


def test_a_cancelled_call_gives_its_slot_back(server):
    server.script = ["timeout"]
    model = model_at(server, concurrency=1)

    async def cancel_then_ask():
        stuck = asyncio.create_task(model.reply(HELLO))
        while not server.prompts:
            await asyncio.sleep(0.01)
        stuck.cancel()
        return await asyncio.wait_for(model.reply(HELLO), 30)

    assert asyncio.run(cancel_then_ask()).ending == "finished"
