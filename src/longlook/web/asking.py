"""Questions and searches."""

import asyncio
import secrets
import threading
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import ConfigDict, Field

from longlook import events
from longlook.api import ask_async, find_async
from longlook.errors import InputError
from longlook.web.runs import Answer, Placed, stored_answer
from longlook.web.setup import Record, Served
from longlook.web.videos import strategies

router = APIRouter()


class AboutVideo(Record):
    model_config = ConfigDict(extra="forbid")

    video: str
    """A name from `/api/library`."""


class Question(AboutVideo):
    question: str
    options: list[str] = Field(default_factory=list)
    strategy: str | None = None
    """One that `/api/library` lists."""
    earlier: list[str] = Field(default_factory=list, max_length=20)
    """For a follow-up: the `run` of each answer that it may refer to, oldest first."""


class Search(AboutVideo):
    query: str
    top: int = Field(default=5, ge=1, le=100)


class Moment(Placed):
    start: float
    end: float
    score: float
    weak: bool
    matched: list[str]


@router.post("/ask", response_class=EventSourceResponse)
async def ask(request: Request, setup: Served, asked: Question) -> AsyncIterator[ServerSentEvent]:
    """Streams a `ticket`, the run's events, then a `result` that holds an `Answer`. Hanging up stops it."""
    running: dict[str, threading.Event] = request.app.state.hurries

    async def answer() -> Answer:
        if asked.strategy not in (None, *(known := await asyncio.to_thread(strategies, setup))):
            raise InputError(f"There is no strategy {asked.strategy!r} here. Use one of {', '.join(known)}.")
        video = await asyncio.to_thread(setup.open, asked.video)
        earlier = [await asyncio.to_thread(stored_answer, video, run) for run in asked.earlier]
        ticket, hurry = secrets.token_hex(8), threading.Event()
        running[ticket] = hurry
        events.emit("ticket", ticket=ticket)
        keywords: dict[str, Any] = {
            "model": setup.model,
            "earlier": earlier,
            "hurry": hurry,
            **setup.keywords,
        }
        strategy = asked.strategy or setup.strategy
        try:
            return Answer.of(await ask_async(video, asked.question, asked.options, strategy, **keywords))
        finally:
            del running[ticket]

    async for event in request.app.state.streams.of(answer):
        yield event


@router.post("/hurry/{ticket}", status_code=204)
async def hurry(request: Request, ticket: str) -> None:
    """End a question with the best answer so far, if it is still running."""
    if running := request.app.state.hurries.get(ticket):
        running.set()


@router.post("/find", response_class=EventSourceResponse)
async def find(request: Request, setup: Served, asked: Search) -> AsyncIterator[ServerSentEvent]:
    """Streams progress, then a `result` that lists moments, named as `longlook find --json` names them."""

    async def moments() -> list[Moment]:
        video = await asyncio.to_thread(setup.open, asked.video)
        return list(map(Moment.model_validate, await find_async(video, asked.query, asked.top)))

    async for event in request.app.state.streams.of(moments):
        yield event
