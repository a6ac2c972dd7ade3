"""The four wire formats, from the server's side: read a request, write a reply or an error."""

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
            reply["usage"] = {
                "prompt_tokens": usage.input_tokens,
                "completion_tokens": usage.output_tokens,
                "total_tokens": usage.tokens,
                "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
            }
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
            reply["usage"] = {
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "total_tokens": usage.tokens,
                "input_tokens_details": {"cached_tokens": usage.cached_tokens},
                "output_tokens_details": {"reasoning_tokens": 0},
            }
        return reply


class Anthropic:
    route, payload, most_pictures = "/messages", 32e6, 100

    def read(self, body):
        prompt = Prompt(tools=[tool["name"] for tool in body.get("tools", [])], max_tokens=body["max_tokens"])
        prompt.parts += [block["text"] for block in blocks(body.get("system"))]
        for message in body["messages"]:
            require(message["content"], "Every message needs content.")
            for block in blocks(message["content"]):
                if block["type"] == "image":
                    require(len(block["source"]["data"]) <= 10e6, "image exceeds 10 MB maximum")
                    prompt.parts.append(picture(block["source"]["data"]))
                elif block["type"] == "text":
                    require(block["text"].strip(), "text content blocks must contain non-whitespace text")
                    prompt.parts.append(block["text"])
                elif block["type"] == "thinking":
                    require(block["signature"] == SIGNATURE, "Invalid `signature` in `thinking` block")
                else:
                    prompt.parts.append(json.dumps(block.get("input") or block.get("content")))
        side = 2000 if len(prompt.pictures) > 20 else 8000
        require(all(max(each.size) <= side for each in prompt.pictures), f"An image exceeds {side} pixels.")
        require(
            body.get("thinking", {}).get("budget_tokens", 0) < body["max_tokens"], "`max_tokens` is too low."
        )
        if body["model"] == "claude-sonnet-5-5":
            require("temperature" not in body, "`temperature` is deprecated for this model.")
            require(body.get("tool_choice", {}).get("type") != "any", "This model cannot be forced.")
        prompt.schema = body.get("output_config", {}).get("format", {}).get("schema")
        return prompt

    def picture_tokens(self, model, width, height):
        return math.ceil(width / 28) * math.ceil(height / 28)

    def write(self, model, said, ending, usage):
        content = [{"type": "text", "text": said}] if said else []
        reason = {"finished": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}[ending]
        if isinstance(said, Call):
            thinking = {"type": "thinking", "thinking": "", "signature": SIGNATURE}
            content = [
                thinking,
                {"type": "tool_use", "id": said.id, "name": said.name, "input": said.arguments},
            ]
            reason = "tool_use"
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": content}
        reply["stop_reason"] = reason
        if usage:
            reply["usage"] = {
                "input_tokens": usage.input_tokens - usage.cached_tokens,
                "cache_read_input_tokens": usage.cached_tokens,
                "output_tokens": usage.output_tokens,
            }
        return reply

    def error(self, refusal):
        status = 402 if refusal.code == "quota" else refusal.status
        kinds = {
            400: "invalid_request",
            401: "authentication",
            402: "billing",
            404: "not_found",
            429: "rate_limit",
        }
        body = {
            "type": "error",
            "error": {"type": f"{kinds.get(status, 'api')}_error", "message": str(refusal)},
        }
        return status, body, refusal.headers


class Gemini:
    route, payload, most_pictures = ":generateContent", 20e6, 3600

    def read(self, body):
        tools = [each["name"] for tool in body.get("tools", []) for each in tool["functionDeclarations"]]
        config = body["generationConfig"]
        prompt = Prompt([], tools, config.get("responseJsonSchema"), config["maxOutputTokens"])
        for content in [body.get("systemInstruction", {"parts": []}), *body["contents"]]:
            for part in content["parts"]:
                require("functionCall" not in part or "thoughtSignature" in part, "A signature is missing.")
                data = part.get("inlineData", {}).get("data")
                prompt.parts.append(picture(data) if data else part.get("text", json.dumps(part)))
        return prompt

    def picture_tokens(self, model, width, height):
        return 1120

    def write(self, model, said, ending, usage):
        parts = [{"text": said}] if said and ending != "refused" else []
        if isinstance(said, Call):
            parts = [
                {"functionCall": {"name": said.name, "args": said.arguments}, "thoughtSignature": SIGNATURE}
            ]
        reason = {"finished": "STOP", "cut_off": "MAX_TOKENS", "refused": "SAFETY"}[ending]
        reply = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]}
        reply["modelVersion"] = model
        if usage:
            reply["usageMetadata"] = {
                "promptTokenCount": usage.input_tokens,
                "cachedContentTokenCount": usage.cached_tokens,
                "candidatesTokenCount": usage.output_tokens,
            }
        return reply

    def error(self, refusal):
        """A bad key is a 400 here, and the waiting time is in the body."""
        status, rpc = 400 if refusal.code == "key" else refusal.status, "type.googleapis.com/google.rpc."
        details = [{"@type": f"{rpc}RetryInfo", "retryDelay": f"{refusal.wait}s"}] if refusal.wait else []
        if refusal.code == "key":
            details = [{"@type": f"{rpc}ErrorInfo", "reason": "API_KEY_INVALID"}]
        elif refusal.code == "quota":
            details = [
                {"@type": f"{rpc}QuotaFailure", "violations": [{"quotaId": "RequestsPerDayPerProject"}]}
            ]
        name = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}.get(status, "INTERNAL")
        return (
            status,
            {"error": {"code": status, "message": str(refusal), "status": name, "details": details}},
            {},
        )


WIRES = [Chat(), Responses(), Anthropic(), Gemini()]
