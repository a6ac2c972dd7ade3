"""Every way of reaching a model gives the same replies."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from longlook.models import Message, PassingError, Request, system, tool_result, user
from tests.models.hosted.server import MODELS
from tests.models.hosted.support import REPORT, SCHEMA, model_at, painted, read_colours, reply, showing
from tests.models.hosted.wires import SIGNATURE, Thought, require

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
every_model = pytest.mark.parametrize("name", MODELS)


@every_model
def test_pictures_arrive_in_order_and_the_servers_counts_come_back(server, name):
    server.cached_share = 0.5
    result = reply(model_at(server, name), showing("red", "blue", "lime", max_tokens=4))
    assert (result.message.text, result.ending) == ("red blue lime", "finished")
    assert replace(result.spend, cost_usd=0) == server.billed
    assert result.spend.cached_tokens > 0


@every_model
def test_a_schema_is_sent_and_also_shown(server, name):
    result = reply(model_at(server, name), showing("red", schema=SCHEMA))
    assert json.loads(result.message.text) == {"colour": "red"}
    assert "colour" in server.prompts[0].schema["properties"]


@every_model
def test_a_tool_can_return_pictures_and_reasoning_state_is_replayed(server, name):
    model, messages = model_at(server, name), [system("Be brief."), user("Look.", painted("red"))]
    first = reply(model, Request(messages, tools=[REPORT])).message
    messages += [first, tool_result(first.calls[0], "At 0:05:", painted("lime"))]
    second = reply(model, Request(messages, tools=[REPORT])).message
    assert [json.loads(each.calls[0].arguments)["colour"] for each in (first, second)] == ["red", "lime"]
    if name.startswith(("openai:", "anthropic:", "google:")):
        assert SIGNATURE in json.dumps(server.prompts[-1].body)
    messages += [second, tool_result(second.calls[0], "Done."), user("Now name them all.")]
    assert reply(model, Request(messages)).message.text == "red lime"


@every_model
def test_cut_off_and_refused_replies_say_so_and_can_be_sent_back(server, name):
    server.script = ["cut_off", "refusal"]
    model, request = model_at(server, name, check_server=False), showing("red")
    cut, refused = reply(model, request), reply(model, request)
    assert (cut.ending, refused.ending) == ("cut_off", "refused")
    history = [*request.messages, cut.message, user("Again."), refused.message, user("Please.")]
    assert (
        reply(model, Request([*history, Message("assistant", [""]), user(" ", "Well?")])).message.text
        == "red"
    )


@pytest.mark.parametrize("name", [name for name in MODELS if "anthropic" not in name])
def test_missing_counts_are_estimated_and_never_look_cheaper(server, name):
    model, request = model_at(server, name, check_server=False), showing("red", "blue")
    counted = reply(model, request)
    server.script = ["no_usage"]
    estimated = reply(model, request)
    assert (counted.counted, estimated.counted) == (True, False)
    assert estimated.spend.input_tokens > 100
    assert estimated.spend.output_tokens > 0
    assert estimated.spend.cost_usd >= counted.spend.cost_usd


@every_model
def test_a_reply_ends_with_its_first_stop_string(server, name):
    server.answer = lambda prompt: "<zoom>1</zoom> and then I imagine the result </answer>"
    model, question = model_at(server, name), user("Go.")
    first = reply(model, Request([question], stop=["</answer>", "</zoom>"], temperature=0.5)).message
    assert first.text == "<zoom>1</zoom>"
    reply(model, Request([question, first, user("More.")]))
    assert "imagine" not in server.prompts[-1].text


@pytest.mark.parametrize("name", [*MODELS, "anthropic:claude-haiku-4-5"])
@pytest.mark.parametrize("thinking", ["off", "high"])
def test_the_thinking_setting_reaches_every_model_within_the_worst_case(server, name, thinking):
    server.script = ["cut_off"]  # it writes as much as it is allowed to
    assert reply(model_at(server, name, thinking=thinking), Request([user("Hi.")])).ending == "cut_off"
    assert (server.prompts[0].max_tokens > 16_000) == (thinking == "high")


def test_a_one_letter_reply_is_possible_on_openai(server):
    assert reply(model_at(server, "openai:gpt-4.1"), showing("red", max_tokens=1)).message.text == "red"


def test_a_retired_model_gets_a_notice_in_place_of_a_warning(server, caplog):
    reply(model_at(server, "openai:gpt-5"), showing("red"))
    assert "gpt-5 is retired" in caplog.text


def test_refused_parameters_are_left_out_from_then_on(server):
    model = model_at(server, "a-gateway's-reasoner")
    assert reply(model, showing("red", "red")).message.text == "red red"
    refused = len(server.paths) - 1
    reply(model, showing("red", "red"))
    assert (refused, len(server.paths)) == (2, 4)


def test_a_server_that_refuses_tools_and_schemas_is_asked_in_text(server):
    def plain(prompt):
        require(not prompt.tools, '"auto" tool choice requires --enable-auto-tool-choice')
        require(not prompt.schema, "'response_format.type' must be 'text'")
        return read_colours(prompt)

    server.answer = plain
    model, request = model_at(server), showing("red", tools=[REPORT])
    first = reply(model, request).message
    history = [*request.messages, first, tool_result(first.calls[0], painted("lime"))]
    assert reply(model, Request(history, tools=[REPORT])).message.calls[0].arguments == '{"colour": "lime"}'


def test_a_server_that_ignores_tools_is_asked_in_text_next_time(server):
    server.ignores_tools = True
    model, request = model_at(server), showing("red", "lime", tools=[REPORT])
    with pytest.raises(PassingError, match="ignored its tools") as caught:
        reply(model, request)
    assert caught.value.spend == server.billed
    assert reply(model, request).message.calls[0].arguments == '{"colour": "lime"}'


@pytest.mark.parametrize("said", [Thought("red"), "Is it blue?</think>\nred"])
def test_a_reply_is_told_from_its_reasoning(server, said):
    server.answer = lambda prompt: said
    assert reply(model_at(server), Request([user("Which?")])).message.text == "red"


def test_room_to_reason_grows_when_needed_but_not_for_a_call_already_reserved(server):
    server.answer, server.script = lambda prompt: Thought("red"), ["cut_off"]
    model, first, reserved = model_at(server), Request([user("One")], 20), Request([user("Two")], 20)
    model.worst_case(reserved)
    with pytest.raises(PassingError, match="room to reason"):
        reply(model, first)
    asyncio.run(model.reply(reserved))
    reply(model, first)
    assert [prompt.max_tokens for prompt in server.prompts] == [20, 20, 20 + 4096]


def test_calls_from_several_event_loops_share_one_bound(server):
    server.delay = 0.2
    models = [model_at(server, concurrency=3) for _ in range(2)]

    async def four(model):
        return await asyncio.gather(*(model.reply(showing("red", "blue")) for _ in range(4)))

    with ThreadPoolExecutor() as pool:
        batches = list(pool.map(lambda model: asyncio.run(four(model)), models))
    assert [each.message.text for batch in batches for each in batch] == ["red blue"] * 8
    assert 2 <= server.most_at_once <= 3


@every_model
def test_think_tags_that_the_prompt_asks_for_stay_in_the_reply_and_its_history(server, name):
    written = "<think>Red, I think.</think>\n<answer>red</answer>"
    server.answer = lambda prompt: written
    model, messages = model_at(server, name, check_server=False), [system("Use <think>."), user("Which?")]
    first = reply(model, Request(messages)).message
    reply(model, Request([*messages, first, user("Sure?")], prefill="<answer>"))
    assert first.text == written
    assert json.dumps(written) in json.dumps(server.prompts[-1].body)
    assert server.prompts[-1].text.endswith("Start your reply with: <answer>")
