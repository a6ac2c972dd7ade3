"""The model that sees frames. It knows only a look's query, and says what they show of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from longlook import events
from longlook.background import together
from longlook.models import ModelError, Part, PassingError, Picture, Reply, Request, user
from longlook.prompts import Prompts
from longlook.run import InvalidReply, OutOfBudget, Run
from longlook.run.replies import read_form
from longlook.spans import Span
from longlook.strategies.lenswalk.looks import Look, written
from longlook.strategies.lenswalk.settings import Settings
from longlook.video import Frame

_prompts = Prompts(__file__)


class _Said(BaseModel):
    observation: str
    key_frames: list[int] | None = None
    subject_registry: object = None


@dataclass(frozen=True)
class Finding:
    """One observer's account of one stretch."""

    span: Span
    text: str
    shown: Sequence[Frame] = ()
    key_frames: Sequence[Frame] = ()
    subjects: object = None

    def __str__(self) -> str:
        return f"{written(self.span)}: {' '.join(self.text.split())}"


@dataclass(frozen=True)
class Observer:
    run: Run
    settings: Settings
    look: Look

    async def describe(self, span: Span, pictures: list[Picture]) -> list[Finding]:
        """In one call, or in halves where one request cannot hold the pictures."""
        frames = [picture.frames[0] for picture in pictures]
        if not frames:
            return [Finding(span, "Not observed: no frame can be read here.")]
        request = self._request(span, pictures)
        if len(frames) == 1 or await self.run.fits(request):
            return [await self._ask(request, span, frames)]
        events.emit("fitted", text=f"A look of {len(frames)} frames is split, as one request holds fewer.")
        half = len(frames) // 2
        middle = frames[half].position
        first, second = await together(
            self.describe((span[0], middle), pictures[:half]),
            self.describe((middle, span[1]), pictures[half:]),
        )
        return first + second

    async def _ask(self, request: Request, span: Span, frames: list[Frame]) -> Finding:
        """A stretch that could not be observed is reported as such, so that the others still count."""
        try:
            return await self.run.read(request, partial(self._read, span, frames), role="observe")
        except InvalidReply:
            events.notice(f"{written(span)} was not observed: the observer's replies were unusable.")
            return Finding(span, "Not observed: the observer gave no usable reply.")
        except OutOfBudget:
            return Finding(span, "Not observed: the budget ran out.")
        except ModelError as error:
            if not isinstance(error.__cause__, PassingError):
                raise
            events.notice(f"{written(span)} was not observed. {error}")
            return Finding(span, "Not observed: the observer did not reply.")

    def _read(self, span: Span, frames: list[Frame], reply: Reply) -> Finding:
        try:
            said = read_form(_Said, reply)
        except ValueError:
            if reply.ending == "cut_off" and not self.run.model.small:  # a small one would ramble on again
                raise
            return Finding(span, reply.message.text.strip() or "The observer said nothing.", frames)
        picked = [frames[n - 1] for n in said.key_frames or () if 1 <= n <= len(frames)]
        return Finding(span, said.observation, frames, picked, said.subject_registry)

    def _request(self, span: Span, pictures: list[Picture]) -> Request:
        opening = _prompts("observe", look=self.look, span=written(span))
        closing = _prompts("report", look=self.look, settings=self.settings, small=self.run.model.small)
        message = user(opening, *self._anchored(span, pictures), f"\n\n{closing}")
        return Request([message], self.settings.reply_tokens, temperature=0.2)

    def _anchored(self, span: Span, pictures: list[Picture]) -> list[Part]:
        """Numbers let the observer pick frames while code keeps their times."""
        parts: list[Part] = []
        anchors, width, last_bin = self.settings.anchors, self.look.bin_seconds, None
        for number, picture in enumerate(pictures, 1):
            time = picture.frames[0].position
            start = span[0] + width * math.floor(max(0, time - span[0]) / width)
            if anchors == "bins" and start != last_bin:
                parts.append(f"\nSeconds {written((start, min(start + width, span[1])))}:")
            label = f"\nFrame {number}, at {time:.2f} s:" if anchors == "frames" else f"\nFrame {number}:"
            parts += [label, picture]
            last_bin = start
        return parts
