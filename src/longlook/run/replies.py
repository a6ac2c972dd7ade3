"""Replies that have to take a certain form. A bad one goes back to the model with the reason."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from longlook import events
from longlook.models import Message, Reply, Request, Tool, ToolCall, tool_result, user
from longlook.models.textual import find_json
from longlook.settings import first_problem

T = TypeVar("T")
Form = TypeVar("Form", bound=BaseModel)

REPAIRS = 2


class InvalidReply(Exception):
    """The model gave no usable reply, even after being told what was wrong."""


async def repaired(
    call: Callable[[Request], Awaitable[Reply]],
    request: Request,
    read: Callable[[Reply], T],
    choices: Sequence[str] = (),
) -> T:
    """`read` raises ValueError with what the model should do better. Repairs are held to any `choices`."""
    for _ in range(1 + REPAIRS):
        reply = await call(request)
        try:
            if reply.ending == "refused":
                raise ValueError("You declined. Only describe what the frames show, in the form asked for.")
            return read(reply)
        except ValueError as error:
            reason = first_problem(error)
        if reply.ending == "cut_off":
            reason = f"It was cut off for length, so be much briefer. {reason}"
        events.emit("invalid_reply", reason=reason)
        messages = [*request.messages, *_feedback(reply.message, reason)]
        request = replace(request, messages=messages, choices=choices or request.choices)
    raise InvalidReply(reason)


def read_form(form: type[Form], reply: Reply) -> Form:
    found = find_json(reply.message.text)
    if found is None:
        raise ValueError("Reply with one JSON object and nothing else.")
    return form.model_validate(found)


def as_tool(action: type[BaseModel]) -> Tool:
    """An action's title, which is its class name unless configured, names it. Its docstring describes it."""
    schema = action.model_json_schema()
    return Tool(schema.pop("title"), schema.pop("description", ""), schema)


def read_action(actions: Sequence[type[Form]], call: ToolCall) -> Form:
    by_name = {as_tool(action).name: action for action in actions}
    if call.name not in by_name:
        raise ValueError(f"{json.dumps(call.name)} is not on offer. Use one of {', '.join(by_name)}.")
    return by_name[call.name].model_validate_json(call.arguments or "{}")


def _feedback(message: Message, reason: str) -> list[Message]:
    text = f"That reply could not be used. {reason}"
    if message.calls:  # providers insist on a result for every call
        return [message, *(tool_result(call, text) for call in message.calls)]
    return [message if message.text.strip() else Message("assistant", ["(nothing)"]), user(text)]
