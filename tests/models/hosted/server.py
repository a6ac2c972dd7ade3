"""A loopback model server that speaks four wire formats, enforces their limits and fails on demand.

with Server(lambda prompt: str(len(prompt.pictures)), delay=2) as server:
    longlook.ask(video, "How many?", model="any-name", base_url=server.url)
"""

import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from longlook.models import Spend
from tests.models.hosted.other_wires import Anthropic, Gemini
from tests.models.hosted.wires import Call, Chat, Prompt, RefusedError, Responses, Thought, require

WIRES = (Chat(), Responses(), Anthropic(), Gemini())
FAULTS = ("rate_limit", "server_error", "timeout", "drop", "cut_off", "empty", "refusal", "no_usage")
MODELS = (
    "openai:gpt-6.1-sol",
    "openai-chat:gpt-4.1",
    "anthropic:claude-sonnet-5-5",
    "google:gemini-3.5-flash",
    "openrouter:openai/gpt-4.1",
    "ollama:qwen3.5:9b",
    "any-name",
)
"""A name for each way of reaching a model. All of them work with `base_url=server.url`."""


@dataclass
class Server:
    answer: Callable[[Prompt], str | Call | Thought]
    """The model. It may raise `RefusedError`."""
    delay: float = 0.0
    key: str | None = None
    script: list[str | None] = field(default_factory=list)
    """The fault, or None, for each of the first calls."""
    fault_rate: float = 0.0
    faults: Sequence[str] = FAULTS
    seed: int = 0
    wait: float = 0.01
    """What a rate limit asks for."""
    cached_share: float = 0.0
    # The ways in which self-hosted servers fall short.
    is_ollama: bool = False
    counts_tokens: bool = True
    blind: bool = False
    ignores_tools: bool = False
    picture_tokens: int | None = None
    context: int | None = None
    """The start of a longer prompt is dropped without a word."""

    def __post_init__(self):
        self.prompts: list[Prompt] = []
        self.paths: list[str] = []
        self.injected = Counter()
        self.billed = Spend()
        self.most_at_once = self._at_once = 0
        self._random, self._lock, self._closed = random.Random(self.seed), threading.Lock(), threading.Event()

    def __enter__(self):
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def respond(self, path, headers, data):
        """A status, a body and headers, or None to hang up."""
        wire = next(wire for wire in WIRES if path.partition("?")[0].endswith(wire.route))
        with self._lock:
            fault = self._next_fault()
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            sent = headers.get("x-goog-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
            require(self.key in (None, sent), f"Incorrect API key provided: {sent}", 401, "key")
            require(len(data) <= wire.payload, "The request is too large.", 413)
            body = json.loads(data)
            prompt = wire.read(body)
            prompt.body, prompt.headers = body, headers
            require(len(prompt.pictures) <= wire.most_pictures, "Too much media.")
            time.sleep(self.delay)
            return self._reply(wire, body.get("model") or re.findall(r"models/(.*):", path)[0], prompt, fault)
        except RefusedError as refusal:
            return wire.error(refusal)
        finally:
            with self._lock:
                self._at_once -= 1

    def loaded_models(self):
        """Ollama's own listing."""
        names = {prompt.body.get("model") for prompt in self.prompts}
        return {"models": [{"name": name, "context_length": self.context or 262_144} for name in names]}

    def _next_fault(self):
        unlucky = self._random.choice(self.faults) if self._random.random() < self.fault_rate else None
        fault = self.script.pop(0) if self.script else unlucky
        self.injected[fault] += 1
        return fault

    def _reply(self, wire, model, prompt, fault):
        if fault == "rate_limit":
            raise RefusedError("Slow down.", 429, "rate_limit_exceeded", self.wait)
        require(fault != "server_error", "Something broke.", 500)
        require(fault != "quota", "You exceeded your current quota.", 429, "quota")
        input_tokens = self._take_in(wire, model, prompt)
        self.prompts.append(prompt)
        said, ending = self.answer(prompt), "finished"
        if fault == "empty":
            said = ""
        elif fault == "refusal":
            said, ending = "That is not something I will help with.", "refused"
        elif fault == "cut_off":
            said, ending = Thought("Hmm") if isinstance(said, Thought) else "Looking at the", "cut_off"
        output_tokens = prompt.max_tokens if ending == "cut_off" else 1 + len(str(said)) // 4
        usage = Spend(
            input_tokens, int(input_tokens * self.cached_share), min(output_tokens, prompt.max_tokens)
        )
        with self._lock:
            self.billed += usage
        if fault == "timeout":
            self._closed.wait()
        if fault in ("timeout", "drop"):
            return None
        counted = self.counts_tokens and fault != "no_usage"
        return 200, wire.write(model, said, ending, usage if counted else None), {}

    def _take_in(self, wire, model, prompt):
        """Reduce the prompt to what the model gets, and count that."""

        def tokens(part):
            if isinstance(part, str):
                return 4 + len(part) // 4
            return (
                wire.picture_tokens(model, *part.size) if self.picture_tokens is None else self.picture_tokens
            )

        if self.blind:
            prompt.parts = [part for part in prompt.parts if isinstance(part, str)]
        if self.ignores_tools:
            prompt.tools, prompt.schema = [], None
        total = sum(map(tokens, prompt.parts)) + (
            len(json.dumps(prompt.body["tools"])) // 4 if prompt.tools else 0
        )
        while self.context and total > self.context:
            total -= tokens(prompt.parts.pop(0))
        return total


class _Http(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.owner.paths.append(self.path)
        data = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if response := self.server.owner.respond(self.path, headers, data):
            self._send(*response)

    def do_GET(self):
        listed = self.server.owner.is_ollama and self.path == "/api/ps"
        self._send(*((200, self.server.owner.loaded_models(), {}) if listed else (404, {}, {})))

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # the client gave up
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
