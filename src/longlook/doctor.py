"""Checks that this machine and the chosen model can do the job."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import av
from PIL import Image

from longlook import extras
from longlook.errors import LonglookError
from longlook.models import Model, ModelError, PassingError, Reply, Request, Spend, Tool, open_model, user
from longlook.models.hosted import sight
from longlook.models.textual import find_json
from longlook.paths import cache_folder, runs_folder
from longlook.settings import Settings
from longlook.video import Video

_CODECS = ("h264", "hevc", "vp9", "av1")
_ATTEMPTS = 3
_LEAST_CONTEXT, _ROOMY_CONTEXT = 5000, 16_000
_ZOOM = Tool(
    "zoom",
    "Look closely at one second of the video.",
    {"type": "object", "properties": {"second": {"type": "integer"}}, "required": ["second"]},
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def run_checks(settings: Settings) -> Iterator[Check]:
    """Each result comes as soon as it is known, since a model may be slow."""
    yield _decoding()
    yield _device()
    yield _cache(settings)
    model = open_model(settings)
    limits = model.limits
    yield Check(
        "model",
        "ok",
        f"{model.name}: {limits.max_pictures} pictures a request, up to {limits.picture_side} px",
    )
    exam = _Exam(model)
    for name, part in (("pictures", exam.pictures), ("context", exam.context), ("tools", exam.tools)):
        try:
            yield part()
        except ModelError as error:
            yield Check(name, "failed", str(error))
            if not exam.answered:
                return
    yield exam.cost()


def _decoding() -> Check:
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _write_fade(path := Path(folder) / "fade.mp4")
            brightness = Video(path).frame_at(3.0).image.convert("L").tobytes()[0]
    except (LonglookError, av.FFmpegError, OSError) as error:
        return Check("decoding", "failed", f"{error}. Reinstall PyAV: pip install --force-reinstall av")
    if abs(brightness - 150) > 10:
        return Check("decoding", "failed", "A test video gave the wrong frame. Please report this as a bug.")
    if missing := [codec for codec in _CODECS if codec not in av.codecs_available]:
        cure = "Install PyAV's own build: pip install --force-reinstall --only-binary av av"
        return Check("decoding", "warning", f"No decoder for {', '.join(missing)}. {cure}")
    return Check("decoding", "ok", f"PyAV {av.__version__}, with {', '.join(_CODECS)}")


def _write_fade(path: Path) -> None:
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=1)
        stream.width = stream.height = 64
        for second in range(5):
            picture = Image.new("RGB", (64, 64), (50 * second,) * 3)
            file.mux(stream.encode(av.VideoFrame.from_image(picture)))
        file.mux(stream.encode())


def _device() -> Check:
    if not extras.is_installed("local"):
        cure = f"{extras.how_to_install('local')} for embedded models and search."
        return Check("device", "warning", f"Hosted models only. {cure}")
    from longlook.models.embedded.device import describe_device

    return Check("device", "ok", describe_device())


def _cache(settings: Settings) -> Check:
    cure = "Set LONGLOOK_HOME to another folder."
    for folder in (cache_folder(), runs_folder()):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            return Check("cache", "failed", f"Cannot write to {folder} ({error.strerror}). {cure}")
    free = shutil.disk_usage(cache_folder()).free / 1e9
    if free < 1:
        return Check("cache", "warning", f"Only {free:.1f} GB is free at {cache_folder()}. {cure}")
    return Check("cache", "ok", f"{cache_folder()}, limit {settings.cache_gb:g} GB, {free:.0f} GB free")


class _Exam:
    """Three short questions whose answers are known."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._spend = Spend()
        self.answered = False

    def pictures(self) -> Check:
        answer = self._ask(sight.question()).message.text
        if sight.verdict(answer) == "sees":
            return Check("pictures", "ok", "It named the colour of a test picture")
        cure = "Choose a vision model with --model."
        return Check("pictures", "failed", f"Asked about a yellow picture, it said {answer[:80]!r}. {cure}")

    def context(self) -> Check:
        limits = self._model.limits
        if limits.context_assumed:
            return self._long_prompt()
        tokens = f"{limits.context_tokens:,} tokens"
        if limits.context_tokens >= (_LEAST_CONTEXT if self._model.small else _ROOMY_CONTEXT):
            return Check("context", "ok", tokens)
        cure = "Give the server a longer context (for Ollama: OLLAMA_CONTEXT_LENGTH=32768 ollama serve)."
        status: Literal["failed", "warning"] = (
            "failed" if limits.context_tokens < _LEAST_CONTEXT else "warning"
        )
        return Check("context", status, f"{tokens} hold few frames. {cure}")

    def tools(self) -> Check:
        reply = self._ask(Request([user("Zoom in on second 42.")], max_tokens=64, tools=[_ZOOM]))
        if any(call.name == _ZOOM.name and find_json(call.arguments) for call in reply.message.calls):
            return Check("tools", "ok", "It called a test tool")
        return Check("tools", "warning", "It did not call a test tool. Agents need a stronger --model.")

    def cost(self) -> Check:
        if self._model.priced:
            return Check(
                "cost", "ok", f"These checks took {self._spend.tokens:,} tokens, ${self._spend.cost_usd:.4f}"
            )
        cure = "For --max-cost, set LONGLOOK_INPUT_PRICE and LONGLOOK_OUTPUT_PRICE."
        return Check("cost", "warning", f"No price is known. {cure}")

    def _long_prompt(self) -> Check:
        """A server that cuts a prompt loses its start, so that is where the code word goes."""
        filler = "The street is empty and the sky is grey. " * (_LEAST_CONTEXT // 10)
        prompt = f"The code word is walrus.\n{filler}\nWhat is the code word? Answer in one word."
        reply = self._ask(Request([user(prompt)], max_tokens=16))
        counted = reply.counted and reply.spend.input_tokens >= 0.9 * _LEAST_CONTEXT
        if counted or "walrus" in reply.message.text.lower():
            return Check("context", "ok", f"It read a prompt of about {_LEAST_CONTEXT:,} tokens whole")
        problem = f"It lost the start of a prompt of about {_LEAST_CONTEXT:,} tokens."
        return Check("context", "failed", f"{problem} Give the server a longer context.")

    def _ask(self, request: Request, attempts: int = _ATTEMPTS) -> Reply:
        try:
            reply = asyncio.run(self._model.reply(request))
        except ModelError as error:
            self._spend += error.spend or self._model.worst_case(request)
            if attempts == 1 or not isinstance(error, PassingError):
                raise
            time.sleep(1 if error.wait is None else error.wait)
            return self._ask(request, attempts - 1)
        self._spend += reply.spend
        self.answered = True
        return reply
