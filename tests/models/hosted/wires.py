"""Prompts and replies as a server sees them, and OpenAI's two wire formats."""

import base64
import io
import json
import math
import uuid
from dataclasses import dataclass, field

from PIL import Image

SIGNATURE = base64.b64encode(b"reasoning state").decode()


@dataclass
class Prompt:
    """What reached the model."""

    parts: list = field(default_factory=list)
    """Text and decoded pictures, in order, over all messages."""
    tools: list[str] = field(default_factory=list)
    schema: dict | None = None
    max_tokens: int | None = None
    body: dict = field(default_factory=dict, repr=False)
    headers: dict = field(default_factory=dict, repr=False)

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self) -> list[Image.Image]:
        return [part for part in self.parts if not isinstance(part, str)]


@dataclass
class Call:
    name: str
    arguments: dict
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex}")


@dataclass
class Thought:
    """A reply that holds reasoning alone."""

    text: str


class RefusedError(Exception):
    def __init__(self, message, status=400, code=None, wait=None):
        super().__init__(message)
        self.status, self.code, self.wait = status, code, wait
        self.headers = {"Retry-After": math.ceil(wait), "retry-after-ms": wait * 1000} if wait else {}


def require(condition, message, status=400, code=None):
    if not condition:
        raise RefusedError(message, status, code)


def picture(data):
    return Image.open(io.BytesIO(base64.urlsafe_b64decode(data.rpartition(",")[2] + "=="))).convert("RGB")


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def openai_usage(usage, sent, written):
    counts = {f"{sent}_tokens": usage.input_tokens, f"{written}_tokens": usage.output_tokens}
    details = {f"{sent}_tokens_details": {"cached_tokens": usage.cached_tokens}}
    return counts | details | {"total_tokens": usage.tokens}


class Chat:
    """OpenAI's chat completions, which every self-hosted server also speaks."""

    route, payload, most_pictures = "/chat/completions", 50e6, 500

    def read(self, body):
        prompt = Prompt(tools=[tool["function"]["name"] for tool in body.get("tools", [])])
        unanswered = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in unanswered, "This result answers no call.")
                require(isinstance(message["content"], str), "Pictures belong in user messages.")
                unanswered.remove(message["tool_call_id"])
            else:
                require(not unanswered, "A call was left without its result.")
                unanswered = {call["id"] for call in message.get("tool_calls") or []}
            prompt.parts += [
                picture(block["image_url"]["url"]) if "image_url" in block else block["text"]
                for block in blocks(message.get("content"))
            ]
            prompt.parts += [json.dumps(call["function"]) for call in message.get("tool_calls") or []]
        if self.reasons(body):
            require(
                "max_tokens" not in body, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."
            )
        prompt.schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        prompt.max_tokens = body.get("max_completion_tokens") or body.get("max_tokens")
        return prompt

    def reasons(self, body):
        if reasoning := body["model"] in ("gpt-6.1-sol", "a-gateway's-reasoner"):
            for name in ("temperature", "stop"):
                require(name not in body, f"Unsupported parameter: '{name}'.")
        return reasoning

    def picture_tokens(self, model, width, height):
        if model in ("gpt-4.1", "openai/gpt-4.1"):
            scale = min(1, 768 / min(width, height))
            return 85 + 170 * math.ceil(width * scale / 512) * math.ceil(height * scale / 512)
        return math.ceil(1.2 * math.ceil(width / 32) * math.ceil(height / 32))

    def write(self, model, said, ending, usage):
        message = {"role": "assistant", "content": said if isinstance(said, str) else None}
        reason = "length" if ending == "cut_off" else "stop"
        if ending == "refused":
            message |= {"content": None, "refusal": said}
        elif isinstance(said, Thought):
            message["reasoning"] = said.text
        elif isinstance(said, Call):
            function = {"name": said.name, "arguments": json.dumps(said.arguments)}
            message["tool_calls"] = [{"id": said.id, "type": "function", "function": function}]
            reason = "tool_calls"
        choice = {"index": 0, "finish_reason": reason, "message": message}
        reply = {"id": "1", "object": "chat.completion", "created": 1, "model": model, "choices": [choice]}
        reply["provider"] = "loopback"  # OpenRouter says who served the call
        if usage:
            reply["usage"] = openai_usage(usage, "prompt", "completion")
        return reply

    def error(self, refusal):
        code = {"key": "invalid_api_key", "quota": "insufficient_quota"}.get(refusal.code, refusal.code)
        body = {"error": {"message": str(refusal), "type": "invalid_request_error", "code": code}}
        return refusal.status, body, refusal.headers


class Responses(Chat):
    route = "/responses"

    def read(self, body):
        prompt = Prompt(tools=[tool["name"] for tool in body.get("tools", [])])
        items = body["input"]
        for before, item in zip([{}, *items], items, strict=False):
            if item.get("type") == "function_call":
                kept = before.get("encrypted_content") == SIGNATURE
                require(kept or "id" not in item, "An item was sent without its required 'reasoning' item.")
                prompt.parts.append(item["arguments"])
            prompt.parts += [
                picture(block["image_url"]) if "image_url" in block else block["text"]
                for block in blocks(item.get("content") or item.get("output"))
            ]
        self.reasons(body)
        require(body["max_output_tokens"] >= 16, "Invalid 'max_output_tokens': the minimum is 16.")
        prompt.schema = body.get("text", {}).get("format", {}).get("schema")
        prompt.max_tokens = body["max_output_tokens"]
        return prompt

    def write(self, model, said, ending, usage):
        if isinstance(said, Call):
            item = {"type": "function_call", "id": "fc_1", "call_id": said.id, "name": said.name}
            item["arguments"] = json.dumps(said.arguments)
        else:
            text = {"type": "output_text", "text": said, "annotations": []}
            content = {"type": "refusal", "refusal": said} if ending == "refused" else text
            item = {"type": "message", "id": "msg_1", "role": "assistant", "content": [content]}
        reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
        reply = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "status": "completed"}
        reply["output"] = [reasoning, item] if isinstance(said, Call) else [item]
        if ending == "cut_off":
            reply |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if usage:
            reply["usage"] = openai_usage(usage, "input", "output")
        return reply
