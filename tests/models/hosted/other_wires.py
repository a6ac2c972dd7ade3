"""Anthropic's and Gemini's wire formats, from the server's side."""

import json
import math

from tests.models.hosted.wires import SIGNATURE, Call, Prompt, blocks, picture, require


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
