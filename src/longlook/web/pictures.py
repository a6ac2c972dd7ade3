"""Frames, sheets and the atlas."""

import base64
from collections.abc import AsyncIterator
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from longlook import looking
from longlook.errors import InputError
from longlook.models import Picture
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.grid import Cell, Region
from longlook.strategies.atlas.settings import Settings
from longlook.video import Video
from longlook.video.file import span
from longlook.web.setup import Opened, Record, Text, still_wanted
from longlook.web.videos import Time


class Jpeg(Response):
    media_type = "image/jpeg"


async def _taking_turns(request: Request, _: Opened) -> AsyncIterator[None]:
    """The video is opened first, so that one that is slow to open holds up no other."""
    async with request.app.state.drawing:
        await still_wanted(request)
        yield


router = APIRouter(dependencies=[Depends(_taking_turns, scope="function")])

End = Annotated[str | None, Query(description="By default, the video's end.")]
Side = Annotated[int, Query(ge=32, le=4096, description="The longest side, in pixels, at most.")]

ATLAS = Settings(depth="frame", grid=4)


class AtlasCell(Record):
    start: float
    end: float
    expandable: bool
    """Whether it holds more frames than the one shown."""
    position: float | None
    """When its frame appears. Null where the file is damaged."""
    image: str | None
    """That frame, as a `data:` URL."""
    subtitle: Text


class AtlasGrid(Record):
    start: float
    end: float
    cells: list[AtlasCell]


@router.get("/frame", response_class=Jpeg)
def frame(video: Opened, time: Time, size: Side = 4096) -> Jpeg:
    """The frame that a player shows at a time. The header `Longlook-Position` says when it really appears."""
    shown = video.frame_at(time, size)
    return _jpeg(Picture(shown.image, [shown]))


@router.get("/poster", response_class=Jpeg)
def poster(video: Opened, size: Side = 480) -> Jpeg:
    """A frame from near the middle that is quick to read."""
    frames = video.sample(1, size=size)
    if not frames:
        raise InputError("The middle of the video is damaged. Ask for a frame at another time.")
    return _jpeg(Picture(frames[0].image, frames))


@router.get("/sheet", response_class=Jpeg)
def sheet(
    video: Opened,
    start: Time = "0",
    end: End = None,
    count: Annotated[int, Query(ge=1, le=256, description="Of frames.")] = 36,
    size: Side = 1568,
) -> Jpeg:
    """Frames across the video or a part of it, on one picture. `Longlook-Position` lists their times."""
    return _jpeg(looking.sheet(video, span(start, end, video.duration), count, size))


@router.get("/atlas")
def atlas(video: Opened, start: Time = "0", end: End = None) -> AtlasGrid:
    """A part of the video in up to 16 cells. To go deeper, ask again with a cell's `start` and `end`."""
    explorer, region = _environment(video).branch("dfs"), Region(*span(start, end, video.duration))
    explorer.reset(region)
    return AtlasGrid(start=region.start, end=region.end, cells=list(map(_cell, explorer.grid.cells)))


@lru_cache(8)  # it has read the subtitles
def _environment(video: Video) -> Environment:
    return Environment(video, ATLAS)


def _cell(cell: Cell) -> AtlasCell:
    jpeg = base64.b64encode(Picture(cell.frame.image).jpeg).decode() if cell.frame else None
    return AtlasCell(
        start=cell.region.start,
        end=cell.region.end,
        expandable=cell.expandable,
        position=cell.frame.position if cell.frame else None,
        image=jpeg and f"data:image/jpeg;base64,{jpeg}",
        subtitle=cell.subtitle,
    )


def _jpeg(picture: Picture) -> Jpeg:
    positions = ", ".join(f"{frame.position:.6f}" for frame in picture.frames)
    return Jpeg(picture.jpeg, headers={"Longlook-Position": positions})
