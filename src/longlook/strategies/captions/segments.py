"""A caption for each segment of a video, written once and shared by all later questions."""

import asyncio
import json
import math
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from filelock import AsyncFileLock
from pydantic import Field

from longlook import cache, events
from longlook.background import together
from longlook.models import Model, Request, user
from longlook.prompts import Prompts
from longlook.run import Budget, OutOfBudget, Run
from longlook.run.answering import looks
from longlook.spans import Span
from longlook.strategies import StrategySettings
from longlook.video.cells import split

_FORMAT = 1
prompts = Prompts(__file__)


class Settings(StrategySettings):
    SMALL: ClassVar[dict[str, Any]] = {"seconds": 60, "frames": 1, "words": 16}

    captioner: str | None = None
    """The model that writes the captions. By default it is the one that answers."""
    seconds: float = Field(default=30, ge=1)
    frames: int = Field(default=4, ge=1, le=256)
    """For one segment."""
    size: int = Field(default=384, ge=32)
    words: int = Field(default=60, ge=4, le=2000)

    def budget(self, small_model: bool) -> Budget:
        return Budget(frames=20_000, tokens=10_000_000)


class Captions:
    def __init__(self, run: Run, settings: Settings, model: Model) -> None:
        self._run, self._settings, self._model = run, settings, model
        self._prompt = prompts("caption", small=model.small, words=settings.words)
        self.texts: dict[float, str] = {}
        """By the start of their segment."""
        self.reused: Counter[str] = Counter()
        """What those that came from the cache cost when they were written."""
        self.segments = split(run.start, run.end, math.ceil((run.end - run.start) / settings.seconds))

    async def write(self) -> None:
        """As many as the budget allows. Questions on one video take turns, so none is paid for twice."""
        files = await asyncio.to_thread(lambda: [file.fingerprint for file in self._run.video.files])
        key = files, self._model.name, self._prompt, self._settings.model_dump(exclude={"captioner"})
        folder = cache.entry("captions", _FORMAT, *key)
        waiting = iter(self.segments)

        async def lane() -> None:
            for segment in waiting:
                try:
                    self.texts[segment[0]] = await self._caption(segment, folder)
                except OutOfBudget:
                    return
                events.progress("Captioning", len(self.texts), len(self.segments))

        async with AsyncFileLock(folder / ".lock"):
            await together(*(lane() for _ in range(self._model.limits.concurrency)))

    async def _caption(self, segment: Span, folder: Path) -> str:
        """Empty if there is none, and then it is tried again for the next question."""
        path = folder / f"{segment[0]:.3f}-{segment[1]:.3f}.json"
        if path.exists():
            saved = json.loads(path.read_text())
            self.reused.update(saved["cost"])
            return str(saved["text"])
        frames = await self._run.sample(self._settings.frames, segment, size=self._settings.size)
        if not frames:
            return ""
        request = Request([user(*looks(frames), self._prompt)], max_tokens=2 * self._settings.words)
        reply = await self._run.call(request, role="caption", model=self._model)
        text = "" if reply.ending == "refused" else " ".join(reply.message.text.split())
        if text:
            cost = asdict(reply.spend) | {"frames": len(frames), "model_calls": 1}
            with cache.replacing(path) as partial:
                partial.write_text(json.dumps({"text": text, "cost": cost}))
        return text
