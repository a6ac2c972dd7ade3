"""Everything that a strategy can do with one question about one video."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Literal, TypeVar

from PIL import Image

from longlook import events
from longlook.index import Index, Moment
from longlook.index.subtitles import Subtitles
from longlook.models import Model, ModelError, Picture, Reply, Request, Spend, open_model, settings_for, user
from longlook.run import replies
from longlook.run.answer import Answer, Coverage, Evidence, Quote, Usage, Verdict
from longlook.run.budget import Budget, Ledger, OutOfBudget
from longlook.run.gate import Gate
from longlook.run.knowledge import Knowledge
from longlook.run.question import Question
from longlook.run.replies import Form, InvalidReply
from longlook.run.trace import FORMAT, Trace
from longlook.settings import Settings
from longlook.spans import Span
from longlook.times import format_time
from longlook.video import Frame, Video, distinct

T = TypeVar("T")
Sampling = Literal["fast", "exact"]

_QUOTE_SIDE = 1024


class Run:
    def __init__(
        self,
        video: Video,
        question: Question,
        model: Model,
        budget: Budget,
        span: Span,
        index: Index | None = None,
        settings: Settings | None = None,
        hurry: threading.Event | None = None,
    ) -> None:
        self.video, self.question, self.model = video, question, model
        self.start, self.end = span
        """The part of the joined timeline that the question is about."""
        self.ledger = Ledger(budget, hurry)
        self.known = Knowledge(index or Index(video, *span), span, self.ledger)
        self._trace = Trace()
        self._gate = Gate(self.ledger, self._trace)
        self._gate.admit(model)
        self._settings = settings
        self._subtitles: Subtitles | None = None
        self._provisional: Verdict | None = None

    @property
    def frames_left(self) -> int:
        return self.ledger.budget.frames - self.ledger.frames

    @property
    def usage(self) -> Usage:
        return self._gate.usage()

    def inside(self, position: float) -> float:
        """The nearest position in the part that the question is about."""
        return min(max(position, self.start), self.end)

    async def sample(
        self, n: int, span: Span | None = None, *, size: int, how: Sampling = "fast"
    ) -> list[Frame]:
        """Up to `n` distinct frames, one from each equal cell: the cheapest, or exactly its middle."""
        start, end = span or (self.start, self.end)
        if n and how == "fast":
            return await asyncio.to_thread(self.video.sample, n, start, end, self._seen(size))
        frames = await self.frames_at([start + (end - start) * (i + 0.5) / n for i in range(n)], size=size)
        return distinct(frames)

    async def frames_at(self, positions: Sequence[float], *, size: int) -> list[Frame]:
        return await asyncio.to_thread(self.video.frames_at, positions, self._seen(size))

    async def search(self, query: str, top: int) -> list[Moment]:
        """The moments that look most like a description. The index is built first, as far as time allows."""
        await self.known.build(["picture"])
        return await self.known.search(query, top, ["picture"])

    async def subtitles(self) -> Subtitles:
        """Those that the user gave, the video's own, or else its speech, transcribed as time allows."""
        if self._subtitles is None:
            self._subtitles = Subtitles(await self.known.words("speech", (self.start, self.end)))
        return self._subtitles

    def was_shown(self, cited: Frame | Quote) -> bool:
        if isinstance(cited, Quote):
            return any(cited.text in text for text in self._gate.told)
        return (cited.video, cited.time) in self._gate.shown

    def propose(self, verdict: Verdict) -> None:
        """Tell the user the best answer so far. It stands if the budget ends before a better one."""
        self._provisional = verdict
        position = verdict.cited[0][0].position if verdict.cited else None
        events.emit("provisional", text=verdict.text, choice=verdict.choice, position=position)

    async def open_model(self, name: str) -> Model:
        """A second model, for `call`. A name with no provider is looked for on the first one's server."""
        settings = settings_for(name, beside=self._settings)
        model = await asyncio.to_thread(open_model, settings)
        self._gate.admit(model)
        return model

    async def call(
        self, request: Request, *, role: str, final: bool = False, model: Model | None = None
    ) -> Reply:
        """Raises `OutOfBudget` unless the worst case fits. Only a `final` call may use what is held back."""
        return await self._gate.call(model or self.model, request, role, final)

    async def read(
        self,
        request: Request,
        read: Callable[[Reply], T],
        *,
        role: str,
        final: bool = False,
        model: Model | None = None,
        choices: Sequence[str] = (),
    ) -> T:
        """Call until `read` accepts the reply. Its ValueError tells the model what to mend."""
        call = partial(self.call, role=role, final=final, model=model)
        return await replies.repaired(call, request, read, choices)

    async def fill(
        self,
        request: Request,
        form: type[Form],
        *,
        role: str,
        final: bool = False,
        model: Model | None = None,
    ) -> Form:
        """A reply that fits a pydantic model."""
        request = replace(request, schema=form.model_json_schema())
        return await self.read(request, partial(replies.read_form, form), role=role, final=final, model=model)

    async def fits(self, request: Request, *, model: Model | None = None) -> bool:
        """Whether the model can take this in one call, as far as its limits are known."""
        return await self._worst_that_fits(request, model or self.model) is not None

    async def can_afford(self, request: Request, *, final: bool = False, model: Model | None = None) -> bool:
        """Whether it `fits`, and the rest of the budget covers it."""
        worst = await self._worst_that_fits(request, model or self.model)
        return worst is not None and not self.ledger.exceeded(request.pictures, worst, final)

    async def hold_back_for(self, request: Request, *, frames: int = 0, model: Model | None = None) -> None:
        """Keep what a final call like this could cost, and `frames` for a new look in it."""
        worst = await asyncio.to_thread((model or self.model).worst_case, request)
        self.ledger.held_back, self.ledger.held_frames = worst, frames

    async def hold_back(self, *, pictures: int, size: int, frames: int = 0, max_tokens: int = 512) -> None:
        """`hold_back_for` a call with the question, some instructions and this many pictures."""
        blank = Picture(Image.new("RGB", (self._seen(size),) * 2))
        message = user(*[blank] * pictures, str(self.question), "instructions " * 100)
        await self.hold_back_for(Request([message], max_tokens), frames=frames)

    async def play(self, name: str, strategy: Callable[["Run"], Awaitable[Verdict]]) -> Answer:
        """Let a strategy answer, and keep the trace whatever happens."""
        with events.listen(self._trace.write):
            events.emit(
                "start",
                format=FORMAT,
                run=self._trace.folder.name,
                source=self.video.source,
                videos=[str(file.path) for file in self.video.files],
                span=[self.start, self.end],
                question=self.question.text,
                options=self.question.options,
                earlier=[exchange.question for exchange in self.question.earlier],
                strategy=name,
                model=self.model.name,
                budget=asdict(self.ledger.budget),
            )
            try:
                await self.hold_back(pictures=1, size=512)
                verdict = await strategy(self)
            except OutOfBudget as limit:
                verdict = self._provisional or Verdict(
                    "No answer: it was stopped before there was one."
                    if str(limit) == "interrupt"
                    else f"No answer: it would pass the limit on {limit}. Raise --max-{limit}."
                )
            except InvalidReply as reason:
                verdict = Verdict(
                    f"No answer: the model's replies were unusable. {reason}", status="invalid_reply"
                )
            except BaseException as error:
                events.emit("failure", error=type(error).__name__, text=str(error), usage=asdict(self.usage))
                error.add_note(f"The trace is in {self._trace.folder}")
                raise
            answer = await self._answer(name, verdict)
            events.emit("answer", **answer.to_dict())
            return answer

    async def _answer(self, strategy: str, verdict: Verdict) -> Answer:
        if self.ledger.exhausted and verdict.status != "invalid_reply":
            verdict = replace(verdict, status="out_of_budget")
        seen, consulted = sorted(self._gate.shown.values()), self.known.consulted
        gaps = pairwise([self.start, *(max(self.start, position) for position in seen), self.end])
        return Answer(
            text=verdict.text,
            choice=verdict.choice,
            status=verdict.status,
            evidence=[await self._evidence(rank, *cited) for rank, cited in enumerate(verdict.cited, 1)],
            usage=self.usage,
            coverage=Coverage(
                self.start,
                self.end,
                searched=consulted["picture"],
                heard=consulted["speech"] if await asyncio.to_thread(self._has_speech) else [],
                read=consulted["screen"],
                looked_at=seen,
                longest_gap=max(gaps, key=lambda gap: gap[1] - gap[0]),
                search_step=self.known.picture_step,
            ),
            exhausted=self.ledger.exhausted,
            model=self.model.name,
            small_model=self.model.small,
            strategy=strategy,
            details=verdict.details,
            folder=self._trace.folder,
            question=self.question.text,
        )

    def _has_speech(self) -> bool:
        """Whether there was any to go through."""
        sound = any(file.has_sound for file in self.video.files)
        return bool(self.known.consulted["speech"] and (sound or self.known.index.speech().cues))

    async def _evidence(self, rank: int, cited: Frame | Quote, note: str) -> Evidence:
        if not self.was_shown(cited):
            raise RuntimeError(f"The strategy cites {format_time(cited.position)}, which no model was shown.")
        if isinstance(cited, Frame):
            return self._saved(rank, cited, note)
        frame = await asyncio.to_thread(self.video.frame_at, cited.position, _QUOTE_SIDE)
        later = cited.position - frame.position  # a recording may hold one frame for minutes of speech
        clock = frame.clock and frame.clock + timedelta(seconds=later)
        frame = replace(frame, time=frame.time + later, position=cited.position, clock=clock)
        return replace(self._saved(rank, frame, note), source=cited.source, quote=cited.text)

    def _saved(self, rank: int, frame: Frame, note: str) -> Evidence:
        name = f"{rank}_{format_time(frame.position, 2).replace(':', '-')}.jpg"
        path = self._trace.append(name, Picture(frame.image).jpeg)
        return Evidence(frame.time, frame.video, frame.position, frame.clock, note, frame.image, path)

    async def _worst_that_fits(self, request: Request, model: Model) -> Spend | None:
        try:
            worst = await asyncio.to_thread(model.worst_case, request)
        except ModelError:  # its pictures cannot be packed within the endpoint's limits
            return None
        return worst if model.limits.holds(request, worst) else None

    def _seen(self, size: int) -> int:
        return min(size, self.model.limits.picture_side)
