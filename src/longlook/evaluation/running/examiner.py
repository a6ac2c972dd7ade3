"""Puts one question to one strategy and marks the answer. Each process of a run has one examiner."""

import asyncio
import shutil
import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from longlook import cache, events
from longlook.api import ask_async, find_async
from longlook.errors import InputError, LonglookError
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.subtitles import shifted_subtitles
from longlook.evaluation.running.replay import Replaying
from longlook.evaluation.scoring.grading import grade, overlap
from longlook.evaluation.scoring.result import FIND, Cost, Result
from longlook.index.subtitles import Subtitles
from longlook.models import Model, ModelError, open_model
from longlook.settings import Settings
from longlook.video import Video


@dataclass(frozen=True)
class Setup:
    model: Settings | Model | None
    """None when only `find` is run."""
    judge: Settings | Model | None
    limits: dict[str, Any]
    """The `max_...` keywords of `ask`."""
    subtitles: bool

    @property
    def hosted(self) -> bool:
        return isinstance(self.model, Settings) and not (self.model.model or "local:").startswith("local:")


@dataclass(frozen=True)
class Ready:
    """What is known only once the models are open."""

    model: str | None
    judge: str | None
    concurrency: int


class Examiner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._opening = threading.Lock()
        self._video = lru_cache(maxsize=4)(Video)
        self._models = lru_cache(maxsize=1)(self._open_models)

    async def ready(self) -> Ready:
        model, judge = await asyncio.to_thread(self._models)
        if model is None:
            return Ready(None, None, 1)
        return Ready(model.name, judge.name if judge else None, model.limits.concurrency)

    async def attempt(self, run: str, item: Item, strategy: str) -> Result:
        """Whatever goes wrong with one question is its result, and stops no other."""
        notices: list[str] = []
        replies = _replies_folder(run, item, strategy)

        def keep_notice(event: events.Event) -> None:
            if event.kind == "notice":
                notices.append(event.data["text"])

        with events.listen(keep_notice):
            try:
                fields = await self._fields(item, strategy, replies)
            except Exception as error:
                text = str(error) if isinstance(error, LonglookError) else repr(error)
                by_model = isinstance(error, ModelError)
                fields = {"status": "model_failed" if by_model else "input_failed", "text": text}
        return Result(id=item.id, strategy=strategy, notices=notices, **fields)

    async def forget(self, run: str, item: Item, strategy: str) -> None:
        """Once the result is stored, its replies are of no more use."""
        shutil.rmtree(_replies_folder(run, item, strategy), ignore_errors=True)

    async def _fields(self, item: Item, strategy: str, replies: Path) -> dict[str, Any]:
        video, model, judge = await asyncio.to_thread(self._open, item.video)
        end = item.end_in(video)
        if strategy == FIND or model is None:
            return await _find(item, video, end)
        answer = await ask_async(
            video,
            item.question,
            item.options,
            strategy,
            Replaying(model, replies),
            base_url=self._setup.model.base_url if isinstance(self._setup.model, Settings) else None,
            subtitles=await asyncio.to_thread(self._subtitles, item, video),
            end=end,
            **self._setup.limits,
        )
        return await grade(item, answer, judge and Replaying(judge, replies)) | {
            "status": answer.status,
            "text": answer.text,
            "choice": answer.choice,
            "evidence": [evidence.position for evidence in answer.evidence],
            "pattern": answer.details.get("pattern") or answer.details.get("mode"),
            "paid": Cost.model_validate(answer.usage, from_attributes=True),
            "reused": answer.details.get("reused", {}),
            "peak_tokens": answer.usage.peak_tokens,
            "seconds": round(answer.usage.seconds, 3),
            "trace": str(answer.folder),
        }

    def _open(self, video: str) -> tuple[Video, Model | None, Model | None]:
        with self._opening:
            return self._video(video), *self._models()

    def _open_models(self) -> tuple[Model | None, Model | None]:
        model, judge = (
            open_model(given) if isinstance(given, Settings) else given
            for given in (self._setup.model, self._setup.judge)
        )
        return model, judge or (model if model and not model.small else None)

    def _subtitles(self, item: Item, video: Video) -> Subtitles | Path | None:
        if not self._setup.subtitles:
            return Subtitles()
        return shifted_subtitles(item, video) if item.subtitles_offset else item.subtitles


def _replies_folder(run: str, item: Item, strategy: str) -> Path:
    return cache.entry("replies", run, item.id, strategy, item)


async def _find(item: Item, video: Video, end: float) -> dict[str, Any]:
    if not item.spans:
        raise InputError("It has no span for `find` to be scored against. Add one.")
    started = time.monotonic()
    moments = await find_async(video, item.question, 1, end=end)
    found = [moment.span for moment in moments]
    iou = max(
        (overlap(span, (a, min(b, end))) for span in found for a, b in item.spans if a <= end), default=0
    )
    return {
        "status": "answered" if moments else "not_found",
        "text": "".join(f"{start:.2f}-{stop:.2f}" for start, stop in found),
        "correct": iou >= 0.5,
        "graded_by": "overlap",
        "iou": iou,
        "evidence": [moment.position for moment in moments],
        "seconds": round(time.monotonic() - started, 3),
    }
