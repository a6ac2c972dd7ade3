import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.models import Message, Request, Tool, ToolCall, tool_result, user
from longlook.models.textual import as_text, find_json, with_calls

ZOOM = Tool("zoom", "Look closer.", {"type": "object", "properties": {"at": {"type": "number"}}})
values = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.dictionaries(st.text(), inner))
objects = st.dictionaries(st.text(), values, max_size=3)


@given(
    objects, st.sampled_from(["", "Sure:\n```json\n", "Of {a, b}, "]), st.sampled_from(["", "\n```", " :}"])
)
def test_an_object_is_found_among_words(value, before, after):
    assert find_json(before + json.dumps(value) + after) == value


@given(objects, st.data())
def test_a_cut_off_object_is_never_read_as_one_of_its_parts(value, data):
    text = json.dumps({"outer": value})
    assert find_json(text[: data.draw(st.integers(0, len(text) - 1))]) is None


@given(st.text('{}[]":, atol1\\'))
def test_no_reply_breaks_the_reader(text):
    assert with_calls(Message("assistant", [text])).role == "assistant"


@pytest.mark.parametrize(
    "text",
    [
        '{"tool": "zoom", "arguments": {"at": 5}}',
        '<tool_call>\n{"name": "zoom", "arguments": {"at": 5}}\n</tool_call>',
        '{"name": "zoom", "parameters": {"at": 5}}',
        '{"tool": "zoom", "arguments": "{\\"at\\": 5}"}',
    ],
)
def test_a_call_is_read_in_each_usual_shape(text):
    assert with_calls(Message("assistant", [text])).calls == [ToolCall("zoom", '{"at": 5}')]


@pytest.mark.parametrize("text", ["No idea.", '{"name": "Ada"}', '{"tool": 3}', '{"a":' * 5000])
def test_a_reply_without_a_call_is_kept(text):
    assert with_calls(message := Message("assistant", [text])) is message


def test_a_conversation_with_tools_becomes_plain_turns():
    call = ToolCall("zoom", '{"at": 5}')
    history = [user("When?"), Message("assistant", calls=[call]), tool_result(call, "A van.")]
    plain = as_text(Request(history, tools=[ZOOM]))
    assert [message.role for message in plain.messages] == ["user", "assistant", "user"]
    assert with_calls(plain.messages[1]).calls == [call]
    assert "A van." in plain.messages[2].text
    assert "Look closer." in plain.messages[2].text
    assert not plain.tools
    assert plain.schema["anyOf"][0]["properties"]["arguments"] == ZOOM.parameters
