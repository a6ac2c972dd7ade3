"""Between longlook's messages and pydantic-ai's."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from longlook.models.messages import Message, Part, Picture, Reply, Request, Spend, ToolCall


def to_messages(messages: Sequence[Message]) -> list[ai.ModelMessage]:
    converted: list[ai.ModelMessage] = []
    for from_model, group in itertools.groupby(messages, lambda message: message.role == "assistant"):
        turn = list(group)
        converted += map(_response, turn) if from_model else [_turn(turn)]
    return converted


def to_parameters(request: Request) -> ModelRequestParameters:
    if request.tools:
        # As output tools, a call is forced where the model allows that and merely offered where it does not.
        tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.parameters,
                kind="output",
            )
            for tool in request.tools
        ]
        return ModelRequestParameters(output_mode="tool", output_tools=tools, allow_text_output=False)
    if request.schema:
        shape = OutputObjectDefinition(request.schema, name="reply")
        return ModelRequestParameters(
            output_mode="native", output_object=shape, prompted_output_template=False
        )
    return ModelRequestParameters()


def to_reply(response: ai.ModelResponse, stop: Sequence[str], spend: Spend) -> Reply:
    text = "".join(part.content for part in response.parts if isinstance(part, ai.TextPart))
    text = text.encode(errors="replace").decode()
    if response.finish_reason == "content_filter":
        reason = text or str((response.provider_details or {}).get("refusal", ""))
        return Reply(Message("assistant", [reason]), spend, "refused")
    # Stop strings are never sent: some models refuse them, and the rest do not say which one they met.
    if ends := [text.index(mark) + len(mark) for mark in stop if mark in text]:
        whole = min(ends) == len(text) and not response.tool_calls
        return Reply(Message("assistant", [text[: min(ends)]], native=response if whole else None), spend)
    if response.finish_reason == "length":
        return Reply(Message("assistant", [text]), spend, "cut_off")
    calls = [
        ToolCall(
            call.tool_name,
            call.args if isinstance(call.args, str) else call.args_as_json_str(),
            call.tool_call_id,
        )
        for call in response.tool_calls
    ]
    calls = [replace(call, arguments=call.arguments or "{}") for call in calls]
    return Reply(Message("assistant", [text] if text else [], calls, native=response), spend)


def untangled(response: ai.ModelResponse) -> ai.ModelResponse:
    """Self-hosted servers may leave the reasoning in the reply, or file the whole reply as reasoning."""
    text = response.text or ""
    if "</think>" in text and "<think>" not in text:
        text = text.rpartition("</think>")[2].strip()
    elif not text.strip() and not response.tool_calls and response.finish_reason == "stop":
        text = (response.thinking or "").strip()
    else:
        return response
    return replace(response, parts=[ai.TextPart(text), *response.tool_calls])


def replayed_tokens(request: Request) -> int:
    """Reasoning that is sent back is billed again as input, though we may not be able to read it."""
    natives = [message.native for message in request.messages]
    return sum(native.usage.output_tokens for native in natives if isinstance(native, ai.ModelResponse))


def _response(message: Message) -> ai.ModelResponse:
    if isinstance(message.native, ai.ModelResponse):
        return message.native
    calls = [ai.ToolCallPart(call.name, call.arguments, call.id or call.name) for call in message.calls]
    text = message.text.strip() or ("" if calls else "(no reply)")  # providers refuse an empty turn
    return ai.ModelResponse([ai.TextPart(text), *calls] if text else calls)


def _turn(messages: list[Message]) -> ai.ModelRequest:
    """All that comes between two replies. Many chat templates allow only one user message there."""
    parts: list[ai.ModelRequestPart] = []
    shown: list[Part] = []
    for message in messages:
        if message.role == "system":
            parts.append(ai.SystemPromptPart(message.text))
        elif call := message.answers:
            result = message.text
            if any(isinstance(part, Picture) for part in message.parts):  # few servers take them in a result
                result = "The result is in the next message."
                shown += [f"\n\nResult of {call.name}:\n", *message.parts]
            parts.append(ai.ToolReturnPart(call.name, result, call.id or call.name))
        else:
            shown += ["\n\n", *message.parts] if shown else message.parts
    return ai.ModelRequest([*parts, ai.UserPromptPart(_content(shown))] if shown else parts)


def _content(parts: Sequence[Part]) -> list[ai.UserContent]:
    content: list[ai.UserContent] = []
    for is_text, group in itertools.groupby(parts, lambda part: isinstance(part, str)):
        if not is_text:
            content += [
                ai.BinaryContent(p.jpeg, media_type="image/jpeg") for p in group if isinstance(p, Picture)
            ]
        elif (text := "".join(map(str, group))).strip():  # Anthropic refuses a blank block
            content.append(text.encode(errors="replace").decode())
    return content
