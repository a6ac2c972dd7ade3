"""Who plays an episode for a student to learn from: any model, or a script that is told where to look."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np

from longlook.errors import InputError
from longlook.evaluation.questions.item import Item
from longlook.models import Message, Model, Part, Picture, Spend, user
from longlook.prompts import Prompts
from longlook.run import Budget
from longlook.run.budget import Ledger
from longlook.run.gate import Gate
from longlook.run.trace import Trace
from longlook.spans import Span
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.strategies.zoomer.wire import Zoom

_prompts = Prompts(__file__)
UNLIMITED = 10**15
MISSED = "That clip does not show it."


class Player(Protocol):
    name: str
    concurrency: int

    @property
    def spent(self) -> Spend: ...

    async def reply(self, episode: Episode, item: Item, inherited: int) -> Message:
        """The next turn. The episode's first `inherited` turns were a student's, which then went wrong."""
        ...


class ModelPlayer:
    def __init__(
        self, model: Model, settings: Settings, max_tokens: int = UNLIMITED, max_cost: float | None = None
    ) -> None:
        self.name, self.concurrency = model.name, model.limits.concurrency
        self._model, self._settings = model, settings
        self._ledger = Ledger(Budget(UNLIMITED, max_tokens, UNLIMITED, max_cost))
        self._gate = Gate(self._ledger, _Untraced())
        self._gate.admit(model)

    @property
    def spent(self) -> Spend:
        return self._ledger.spent

    async def reply(self, episode: Episode, item: Item, inherited: int) -> Message:
        request = replace(episode.request(), temperature=self._settings.temperature)
        if inherited:
            rules, *rest = request.messages
            told = self._retold(rest[: 1 + 2 * inherited], self._settings.zooms - inherited)
            request = replace(request, messages=[rules, told, *rest[1 + 2 * inherited :]])
        return (await self._gate.call(self._model, request, "zoom", final=True)).message

    def _retold(self, messages: Sequence[Message], zooms: int) -> Message:
        parts: list[Part] = [_prompts("reflect", part="before")]
        for message in messages:
            parts += ["\n\nIt wrote:\n" if message.role == "assistant" else "\n\nIt saw:\n", *message.parts]
        return user(*parts, "\n\n" + _prompts("reflect", part="after", zooms=zooms))


class ScriptedPlayer:
    """Reads a question's `span` and `answer`, and no pixels. It zooms until a clip shows the span."""

    name, concurrency, spent = "scripted", 1, Spend()

    def __init__(self, items: Sequence[Item], settings: Settings) -> None:
        if bare := [item.id for item in items if not item.spans]:
            raise InputError(
                f"The scripted expert needs each question's span, and {bare[0]} has none. Add it, or name "
                "a model with --expert."
            )
        self._settings = settings

    async def reply(self, episode: Episode, item: Item, inherited: int) -> Message:
        clips = [picture.frames[0].position for turn in episode.turns for picture in turn.clip]
        seen = [[time for time in clips if start <= time < end or time == start] for start, end in item.spans]
        if all(seen):
            evidence = ", ".join(f"{times[0]:.2f}s" for times in seen)
            said = f"The clip shows it.\nEvidence: {evidence}</think><answer>{item.answer}</answer>"
        elif len(episode.turns) == self._settings.zooms:
            said = "No clip shows it.</think><answer>NOT FOUND</answer>"
        else:
            thought = MISSED if episode.turns else "It falls between two frames."
            start, end, fps = self._zoom(episode, *item.spans[seen.index([])])
            zoom = json.dumps({"segment": [start, end], "fps": fps})
            said = f"{thought}</think><video_zoom>{zoom}</video_zoom>"
        return Message("assistant", [f"<think>{said}"])

    def _zoom(self, episode: Episode, start: float, end: float) -> Zoom:
        """The gap between the frames seen so far, halved only until a frame falls on the span."""
        gap, most = _around(episode.pictures, start, end), self._settings.zoom_frames
        frames = 3
        while frames < most and not any(start <= time < end for time in np.linspace(*gap, frames)):
            frames = 2 * frames - 1
        return _of(min(frames, most), *gap)


def _around(pictures: Sequence[Picture], start: float, end: float) -> Span:
    """From the last picture before a span's middle to the first after it."""
    times, middle = [picture.frames[0].position for picture in pictures], (start + end) / 2
    first = round(max((time for time in times if time <= middle), default=0.0), 2)
    return first, max(first + 0.01, round(min((time for time in times if time > middle), default=end), 2))


def _of(frames: int, start: float, end: float) -> Zoom:
    """With the roundest rate that gives so many frames."""
    rate = frames / (end - start)
    zooms = (Zoom(start, end, math.ceil(rate * 10**digits) / 10**digits) for digits in count())
    return next(zoom for zoom in zooms if zoom.frames == frames)


class _Untraced(Trace):
    """The episodes that are kept are the record. A trace would store every picture a second time."""

    def append(self, name: str, data: bytes) -> Path:
        return self.folder / name
