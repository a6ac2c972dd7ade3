"""Tool calls and structured replies as plain text, for models that have no such feature."""

import json
import re
from dataclasses import replace
from typing import Any

from longlook.models.messages import Message, Request, Schema, Tool, ToolCall, user

_OPENING = re.compile(r'\{\s*["}]')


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


def with_prefill_asked(request: Request) -> Request:
    """Many servers refuse a reply that was begun for them, or close it, so the beginning is asked for."""
    if not request.prefill:
        return request
    *history, last = request.messages
    asked = replace(last, parts=[*last.parts, f"\nStart your reply with: {request.prefill}"])
    return replace(request, messages=[*history, asked], prefill="")


def with_calls(message: Message) -> Message:
    """Read the calls out of a reply to `as_text`. A reply that holds none is returned as it is."""
    calls = [call for found in _objects(message.text) if (call := _as_call(found))]
    return Message("assistant", calls=calls) if calls else message


def find_json(text: str) -> dict[str, Any] | None:
    """The last JSON object in a reply, whatever fences or words surround it."""
    objects = _objects(text)
    return objects[-1] if objects else None


def _objects(text: str) -> list[dict[str, Any]]:
    """Reading ends at a broken object, so that a part of one is never taken for the whole."""
    objects, position = [], 0
    while opening := _OPENING.search(text, position):
        try:
            found, position = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            break
        objects.append(found)
    return objects


def _as_call(found: dict[str, Any]) -> ToolCall | None:
    """Models also slip into the shapes that they were trained on, which say `name` and `parameters`."""
    arguments = found.get("arguments", found.get("parameters"))
    name = found.get("tool", None if arguments is None else found.get("name"))
    if not isinstance(name, str):
        return None
    return ToolCall(name, arguments if isinstance(arguments, str) else _json(arguments or {}))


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
