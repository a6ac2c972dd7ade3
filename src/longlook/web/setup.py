"""What the server was started with, and how a request reaches it and its video."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict

from longlook.models import Model
from longlook.shelf import Shelf
from longlook.video import Video


@dataclass(frozen=True)
class Setup:
    """A client cannot change these, so it cannot spend more or send frames elsewhere."""

    shelf: Shelf
    strategy: str = "scout"
    model: str | Model | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    """More keywords of `ask`, for every question."""

    def open(self, name: str) -> Video:
        """By a name as it was sent out as `Text`."""
        return self.shelf.open(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda byte: chr(int(byte[1], 16)), name))


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


def spelled(text: object) -> str:
    """A file's name need not be Unicode, but JSON must."""
    return str(text).encode(errors="backslashreplace").decode()


Text = Annotated[str, BeforeValidator(spelled)]


async def still_wanted(request: Request) -> None:
    """Dragging along the timeline asks for much that nobody waits for any more."""
    if await request.is_disconnected():
        raise HTTPException(499)


async def _setup(request: Request) -> Setup:
    setup: Setup = request.app.state.setup
    return setup


Served = Annotated[Setup, Depends(_setup)]
Name = Annotated[str, Query(description="A name from `/api/library`.")]


def _video(setup: Served, video: Name) -> Video:
    return setup.open(video)


Opened = Annotated[Video, Depends(_video)]
