"""Questions and searches."""

import asyncio
import secrets
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import ConfigDict, Field

from longlook.api import Chat, find_async
from longlook.errors import InputError
from longlook.web.runs import Answer, Placed
from longlook.web.setup import Record, Served
from longlook.web.videos import strategies

router = APIRouter()

_MAX_CHATS = 64


class Body(Record):
    model_config = ConfigDict(extra="forbid")


class NewChat(Body):
    video: str
    strategy: str | None = None
    """One that `/api/library` lists."""


class Started(Record):
    chat: str


class Question(Body):
    question: str
    options: list[str] = Field(default_factory=list)


class Search(Body):
    video: str
    query: str
    top: int = Field(default=5, ge=1, le=100)


class Moment(Placed):
    start: float
    end: float
    score: float
    weak: bool
    matched: list[str]


@dataclass
class Conversation:
    chat: Chat
    hurry: threading.Event | None = None
    """Of the question that is running."""


async def _conversation(request: Request, chat: str) -> Conversation:
    known: OrderedDict[str, Conversation] = request.app.state.chats
    if chat not in known:
        raise HTTPException(404, "The server no longer knows this chat. Ask again to start a new one.")
    known.move_to_end(chat)
    return known[chat]


Ongoing = Annotated[Conversation, Depends(_conversation)]


@router.post("/chats")
async def start_chat(request: Request, setup: Served, asked: NewChat) -> Started:
    """Start a chat, in which each question may refer to the earlier ones."""
    if asked.strategy not in (None, *(known := strategies(setup))):
        raise InputError(f"There is no strategy {asked.strategy!r} here. Use one of {', '.join(known)}.")
    video = await asyncio.to_thread(setup.open, asked.video)
    chat = await asyncio.to_thread(
        Chat, video, asked.strategy or setup.strategy, setup.model, **setup.keywords
    )
    chats: OrderedDict[str, Conversation] = request.app.state.chats
    chats[name := secrets.token_hex(8)] = Conversation(chat)
    for idle in [other for other, each in chats.items() if not each.hurry][:-_MAX_CHATS]:
        del chats[idle]
    return Started(chat=name)


@router.post("/chats/{chat}/questions", response_class=EventSourceResponse)
async def ask(request: Request, ongoing: Ongoing, asked: Question) -> AsyncIterator[ServerSentEvent]:
    """Streams the run's events, then a `result` that holds an `Answer`. Closing the connection stops it."""

    async def answer() -> Answer:
        if ongoing.hurry:
            raise InputError("This chat is still answering. Wait for it, or start another chat.")
        ongoing.hurry = threading.Event()
        try:
            return Answer.of(await ongoing.chat.ask_async(asked.question, asked.options, hurry=ongoing.hurry))
        finally:
            ongoing.hurry = None

    async for event in request.app.state.jobs.stream(answer):
        yield event


@router.post("/chats/{chat}/hurry", status_code=204)
async def hurry(ongoing: Ongoing) -> None:
    """End the running question with the best answer so far."""
    if ongoing.hurry:
        ongoing.hurry.set()


@router.post("/find", response_class=EventSourceResponse)
async def find(request: Request, setup: Served, asked: Search) -> AsyncIterator[ServerSentEvent]:
    """Streams progress, then a `result` that lists moments, named as `longlook find --json` names them."""

    async def moments() -> list[Moment]:
        video = await asyncio.to_thread(setup.open, asked.video)
        return list(map(Moment.model_validate, await find_async(video, asked.query, asked.top)))

    async for event in request.app.state.jobs.stream(moments):
        yield event
