"""Tool calls and structured replies as plain text, for models that have no such feature."""

import json
from dataclasses import replace
from typing import Any

from longlook.models.messages import Message, Request, Schema, Tool, ToolCall, user


def as_text(request: Request) -> Request:
    """Describe the tools or the schema in the prompt. Tools become the schema of one call."""
    messages = [_plain(message) for message in request.messages]
    if request.tools:
        listed = "\n".join(
            f"- {t.name}: {t.description} Arguments: {_json(t.parameters)}" for t in request.tools
        )
        order = (
            f'Use one of these tools:\n{listed}\nReply only with JSON: {{"tool": NAME, "arguments": {{...}}}}'
        )
    elif request.schema:
        order = f"Reply only with JSON that fits this schema: {_json(request.schema)}"
    else:
        return replace(request, messages=messages)
    messages[-1] = replace(messages[-1], parts=[*messages[-1].parts, f"\n\n{order}"])
    schema = request.schema or {"anyOf": [_call_schema(tool) for tool in request.tools]}
    if definitions := {k: v for tool in request.tools for k, v in tool.parameters.get("$defs", {}).items()}:
        schema["$defs"] = definitions
    return replace(request, messages=messages, schema=schema, tools=())


def with_calls(message: Message) -> Message:
    """Read the call out of a reply to `as_text`. A reply that holds none is returned as it is."""
    call = find_json(message.text)
    if call is None or not isinstance(call.get("tool"), str):
        return message
    return Message("assistant", calls=[ToolCall(call["tool"], _json(call.get("arguments", {})))])


def find_json(text: str) -> dict[str, Any] | None:
    """The outermost JSON object in a reply, whatever fences or words surround it."""
    try:
        found = json.loads(text[text.find("{") : text.rfind("}") + 1])
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _plain(message: Message) -> Message:
    if message.answers:
        return user(f"Result of {message.answers.name}:\n", *message.parts)
    if message.calls:
        calls = [f'{{"tool": {_json(call.name)}, "arguments": {call.arguments}}}' for call in message.calls]
        return Message("assistant", [*message.parts, "\n".join(calls)])
    return message


def _call_schema(tool: Tool) -> Schema:
    return {
        "type": "object",
        "properties": {"tool": {"const": tool.name}, "arguments": tool.parameters},
        "required": ["tool", "arguments"],
        "additionalProperties": False,
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
