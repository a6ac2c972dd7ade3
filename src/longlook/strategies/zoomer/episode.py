"""One conversation, as a state machine that calls no model, so that inference and training share it."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL.Image import Resampling

from longlook import spans
from longlook.index.subtitles import Subtitles
from longlook.looking import passages, some
from longlook.models import Message, Part, Picture, Request, system, user
from longlook.spans import Span
from longlook.strategies.zoomer import wire
from longlook.strategies.zoomer.settings import Settings
from longlook.strategies.zoomer.wire import Zoom
from longlook.strategies.zoomer.wording import Wording
from longlook.video import DamageError, Frame, Video, distinct
from longlook.video.pool import on_all_cores

_SPOKEN_CHARACTERS = 4000


@dataclass(frozen=True)
class Turn:
    """What the model wrote, and what came of it."""

    text: str
    zoom: Zoom | None = None
    """Set if a zoom was run."""
    clip: Sequence[Picture] = ()
    error: str | None = None


class Episode:
    def __init__(
        self,
        video: Video,
        question: str,
        settings: Settings,
        *,
        span: Span | None = None,
        max_frames: int | None = None,
        picks: Sequence[float] = (),
        subtitles: Subtitles | None = None,
    ) -> None:
        """Reads the glance. `picks` are a selector's times for it, best first. Even spacing fills it up."""
        self._video, self._span, self._settings = video, span or (0.0, video.duration), settings
        self._max_frames, self._subtitles = max_frames or settings.most_frames, subtitles or Subtitles()
        self._wording = Wording(settings, question, settings.prompts)
        self.turns: list[Turn] = []
        self.over = False
        self.answer: str | None = None
        """What the final turn's answer tags hold."""
        self.glance = self._glance(picks)
        question_turn = self._prompt("question", wire.labelled(self.glance))
        self.messages = [system(self._wording.text("system")), question_turn]

    @property
    def pictures(self) -> list[Picture]:
        return [*self.glance, *(picture for turn in self.turns for picture in turn.clip)]

    def request(self) -> Request:
        """For the model's next turn."""
        limit, temperature = self._settings.reply_tokens, self._settings.temperature
        return Request(list(self.messages), limit, temperature, stop=[wire.ZOOM_END])

    def step(self, reply: Message) -> None:
        """Take the model's turn. A zoom gets its clip or an error, and anything else ends the episode."""
        if self.over:
            raise RuntimeError("The episode is over.")
        arguments = wire.between("video_zoom", reply.text)
        self.messages.append(reply)
        if arguments is None or self._must_answer:
            self.turns.append(Turn(reply.text))
            self.over = True
            self.answer = wire.read_answer(reply.text) if arguments is None else None
            return
        try:
            zoom = self._allowed(wire.read_zoom(arguments))
            turn = Turn(reply.text, zoom, self._clip(zoom))
        except (ValueError, DamageError) as error:
            turn = Turn(reply.text, error=str(error))
        self.turns.append(turn)
        self.messages.append(self._result(turn))

    def rewound(self, turns: int = 0) -> Self:
        """A separate episode that goes on after this one's first `turns` zooms. They share their pictures."""
        other = copy.copy(self)
        other.turns, other.messages = self.turns[:turns], self.messages[: 2 + 2 * turns]
        other.over, other.answer = False, None
        return other

    def forcing_request(self) -> Request:
        """For an answer now. The reply is begun for the model, which often zooms when told not to."""
        *history, last = self.messages
        order = self._wording.text("force")
        ending = [user(*last.parts, f"\n{order}")] if last.role == "user" else [last, user(order)]
        limit = min(self._settings.reply_tokens, 1024)
        return Request([*history, *ending], limit, stop=[wire.ANSWER_END], prefill=wire.ANSWER)

    @property
    def _frames_left(self) -> int:
        return self._max_frames - len(self.pictures)

    @property
    def _must_answer(self) -> bool:
        return len(self.turns) == self._settings.zooms or self._frames_left <= 0

    def _result(self, turn: Turn) -> Message:
        if not turn.zoom:
            return self._prompt("error", [], turn.error)
        ((start, end),) = spans.clip([(turn.zoom.start, turn.zoom.end)], *self._span)
        cues = passages(self._subtitles.between(start, end), _SPOKEN_CHARACTERS)
        return self._prompt("clip", [*wire.labelled(turn.clip), *wire.spoken(cues)])

    def _prompt(self, block: str, frames: Sequence[Part], error: str | None = None) -> Message:
        parts = self._wording.around(frames, block, error)
        return user(*parts, "\n" + self._wording.text("last")) if self._must_answer else user(*parts)

    def _allowed(self, zoom: Zoom) -> Zoom:
        zoom = zoom._replace(fps=self._settings.zoom_fps or zoom.fps)
        limit = min(self._settings.zoom_frames, self._frames_left)
        if not spans.clip([(zoom.start, zoom.end)], *self._span):
            raise ValueError("The video runs only from {:.2f} to {:.2f} seconds.".format(*self._span))
        if not 1 <= zoom.frames <= limit:
            raise ValueError(f"(end - start) * fps gives {zoom.frames} frames, and must give 1 to {limit}.")
        return zoom

    def _clip(self, zoom: Zoom) -> list[Picture]:
        (span,) = spans.clip([(zoom.start, zoom.end)], *self._span)
        if frames := self._spread(zoom.frames, span):
            return self._as_pictures(frames)
        raise ValueError("No frame of that segment can be read.")

    def _glance(self, picks: Sequence[float]) -> list[Picture]:
        (start, end), rate = self._span, self._settings.glance_fps
        at_rate = max(1, math.ceil((end - start) * rate - 1e-6))
        count = min(at_rate, self._settings.glance, self._max_frames)
        frames = self._video.frames_at(picks[:count], self._side)
        if count == at_rate and self._settings.frames == "exact":
            end = start + (count - 1) / rate
        if len(frames) < count:
            frames += self._spread(count - len(frames), (start, end))
        return self._as_pictures(some(frames))

    def _spread(self, count: int, span: Span) -> list[Frame]:
        if self._settings.frames == "fast":
            return self._video.sample(count, *span, self._side)
        return self._video.frames_at(np.linspace(*span, count).tolist(), self._side)

    @property
    def _side(self) -> int:
        """Enough to fill `max_pixels` with a frame up to four times as wide as it is high."""
        return math.ceil(2 * math.sqrt(self._settings.max_pixels))

    def _as_pictures(self, frames: Sequence[Frame]) -> list[Picture]:
        limits = self._settings.min_pixels, self._settings.max_pixels, self._settings.patch

        def resized(frame: Frame) -> Picture:
            image = frame.image.resize(wire.frame_size(frame.image.size, *limits), Resampling.LANCZOS)
            return Picture(image, [replace(frame, image=image)])

        return on_all_cores(resized, distinct(frames))
