"""A server that drops pictures or context gives an error, and a sound one is left alone."""

import asyncio
from dataclasses import replace

import pytest

from longlook.models import ModelError, PassingError, Request, user
from tests.models.hosted.support import model_at, reply, showing

MANY = showing(*["red"] * 32, size=(640, 360))


@pytest.mark.parametrize("counts_tokens", [True, False])
@pytest.mark.parametrize("request_", [showing("red"), showing(*["red"] * 8)])
def test_ignored_pictures_are_an_error(server, counts_tokens, request_):
    server.blind, server.counts_tokens = True, counts_tokens
    with pytest.raises(ModelError, match=r"ignores pictures.*vision model") as caught:
        reply(model_at(server), request_)
    assert caught.value.spend.tokens > 0


def test_a_blind_server_is_caught_by_its_counts_whatever_it_says(server):
    server.blind, server.answer = True, lambda prompt: "A"
    with pytest.raises(ModelError, match="ignores pictures"):
        reply(model_at(server), MANY)


@pytest.mark.parametrize("is_ollama", [False, True])
@pytest.mark.parametrize(("context", "picture_tokens"), [(4096, None), (2048, 256), (4096, 1024)])
def test_a_cut_prompt_is_an_error(server, is_ollama, context, picture_tokens):
    server.is_ollama, server.context, server.picture_tokens = is_ollama, context, picture_tokens
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH") as caught:
        reply(model_at(server), MANY)
    assert caught.value.spend == server.billed


def test_losing_only_the_question_is_noticed_where_the_context_is_known(server):
    server.is_ollama, server.context = True, 32 * 288 + 4
    with pytest.raises(ModelError, match="context of 9,220 tokens"):
        reply(model_at(server, "ollama:qwen3.5:9b"), MANY)


def test_cut_text_is_an_error(server):
    server.context = 4096
    history = [user("What was said?"), *[user("and so they talked on. " * 100)] * 20]
    history = [replace(each, role="assistant") if number % 2 else each for number, each in enumerate(history)]
    with pytest.raises(ModelError, match="dropped the rest"):
        reply(model_at(server), Request(history))


def test_a_sound_server_gets_no_extra_call(server):
    reply(model_at(server), MANY)
    assert len(server.paths) == 1


@pytest.mark.parametrize("picture_tokens", [0, 64])
def test_a_frugal_model_gets_one_extra_call_which_is_paid_for(server, picture_tokens):
    server.picture_tokens = picture_tokens
    model = model_at(server)
    first, second = reply(model, MANY), reply(model, MANY)
    assert first.message.text == second.message.text == " ".join(["red"] * 32)
    assert len(server.prompts) == 3
    assert first.spend + second.spend == server.billed


def test_parallel_calls_share_one_probe(server):
    server.picture_tokens, server.delay = 64, 0.05
    model = model_at(server)

    async def four():
        await asyncio.gather(*(model.reply(MANY) for _ in range(4)))

    asyncio.run(four())
    assert len(server.prompts) == 5


def test_a_server_without_counts_is_probed_once_across_commands(server):
    server.counts_tokens = False
    for _ in range(3):
        reply(model_at(server), showing("red"))
    assert len(server.prompts) == 4


def test_a_failed_probe_still_reports_the_call_before_it(server):
    server.picture_tokens, server.script = 64, [None, "server_error"]
    with pytest.raises(PassingError) as caught:
        reply(model_at(server), MANY)
    assert caught.value.spend == server.billed
