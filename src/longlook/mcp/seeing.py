"""The tools that only read the video. Their docstrings are what the host's model is told."""

import asyncio
import itertools
import math
import secrets
import threading
from typing import Annotated

from PIL.Image import Image
from pydantic import Field

from longlook import events, looking
from longlook.errors import InputError
from longlook.index.variety import most_varied
from longlook.index.watch import narrow
from longlook.mcp.arguments import WHOLE, Count, Edges, End, Name, Offset, Time, stretch
from longlook.mcp.jobs import Job
from longlook.mcp.pictures import SIDE, drawing, jpeg, label, pictured, side_for
from longlook.mcp.results import Data, Result, fitting, page, place, shortened, stamp
from longlook.models.embedded import ocr
from longlook.paths import unused
from longlook.spans import Span
from longlook.video import Video, VideoFile
from longlook.video.pool import on_all_cores

_FILES_A_PAGE = 100  # the first time, a frame of each is decoded to learn its size
_cutting = threading.Semaphore(2)


def list_videos(
    job: Job,
    folder: Annotated[str, Field(description="List only what is under this one.")] = "",
    offset: Offset = 0,
) -> Result:
    """List the videos that can be read. A name that ends in / joins a folder's videos into one timeline."""
    shelf = job.setup.shelf
    names = shelf.names(folder or None)
    roots = fitting(map(str, shelf.roots.values()), 2000)
    return Result({"roots": roots, "urls": shelf.urls} | page("videos", names[offset:], offset, len(names)))


def info(job: Job, video: Name, offset: Offset = 0) -> Result:
    """A video's length, size, frame rate and subtitle files. For a folder, where each file starts."""
    opened = job.setup.shelf.open(video)
    facts = on_all_cores(_facts, opened.files[offset : offset + _FILES_A_PAGE])
    files = page("files", facts, offset, len(opened.files))
    return Result({"duration": stamp(opened.duration), "seconds": opened.duration} | files)


def overview(job: Job, video: Name, count: Count = 24) -> Result:
    """Start here: one sheet of frames from the whole video, each under its time.

    It shows how the video is laid out. It misses brief events, so find those with search or highlights.
    """
    opened = job.setup.shelf.open(video)
    return _sheet(opened, (0, opened.duration), count)


def zoom(job: Job, video: Name, start: Time, end: End = "", count: Count = 12) -> Result:
    """A sheet of frames from one stretch, each under its time.

    Zoom between two times of the last sheet, again and again: three rounds get from an hour to seconds.
    To see what led to an event, zoom on the few seconds before it.
    """
    opened = job.setup.shelf.open(video)
    return _sheet(opened, stretch(opened, start, end), count)


def highlights(job: Job, video: Name, start: Time = "0", end: End = "", count: Count = 24) -> Result:
    """A sheet of the most different-looking frames of a stretch, chosen from over a thousand, with no model.

    It brings out rare, brief sights that overview misses: dialogs, slides, visitors. Each is shown where
    first seen, and not again. It is slower than zoom, and small changes drown in a busy picture.
    """
    opened = job.setup.shelf.open(video)
    span = stretch(opened, start, end)
    times, compared = most_varied(opened, span, count)
    with drawing():
        encoded = pictured(looking.some(opened.frames_at(times, side_for(len(times)))))
    data = {"times": list(map(stamp, times)), "longest_uncompared_seconds": _longest_gap(compared, span)}
    return Result(data, encoded)


def frames(job: Job, video: Name, times: Annotated[list[Time], Field(min_length=1, max_length=6)]) -> Result:
    """The exact frames at some times, as large as they fit on one picture.

    Give one time to see detail, or two to compare before and after. Cite the times returned.
    """
    opened = job.setup.shelf.open(video)
    with drawing():
        shown = opened.frames_at(times, SIDE)
        return Result({"frames": [place(opened, frame) for frame in shown]}, pictured(shown))


async def crop(job: Job, video: Name, time: Time, box: Edges = WHOLE) -> Result:
    """Part of a frame, cut from the full resolution and enlarged. Use it before you quote small text.

    Where text recognition is installed, `text` has the lines read there. Check them against the picture.
    """

    def cut() -> tuple[Image, Result]:
        opened = job.setup.shelf.open(video)
        with drawing():
            frame = opened.frame_at(time)
            part = looking.crop(frame, box, SIDE)
            result = Result(place(opened, part), jpeg(part.image))
        # Enlarging helps the host's model, but only slows the recognition.
        longest = max(frame.image.width * (box[2] - box[0]), frame.image.height * (box[3] - box[1]))
        return looking.crop(frame, box, math.ceil(longest)).image, result

    image, job.so_far = await asyncio.to_thread(cut)
    try:
        lines = [shortened(line.text, 1000) for line in await ocr.read_text(image)]
    except InputError as missing:
        events.notice(str(missing))
        return job.so_far
    kept = fitting(lines)
    return Result(job.so_far.data | {"text": kept}, job.so_far.jpeg).adding(
        lines_left_out=len(lines) - len(kept)
    )


def find_change(job: Job, video: Name, start: Time, end: Time, box: Edges = WHOLE) -> Result:
    """The last frame before a change and the first after it, side by side.

    Give a start at which you saw the old state and an end at which you saw the new one, such as a dialog that
    is open or a parcel that is gone. A tight box keeps other movement from being taken for the change.
    """
    opened = job.setup.shelf.open(video)
    left, top, right, bottom = box
    if not (found := narrow(opened, (left, top, right, bottom), *stretch(opened, start, end))):
        advice = "The box looks the same at both times. Choose an end at which you saw the change, or zoom."
        return Result({"changed": False, "next": advice})
    data = {"changed": True, "before": place(opened, found.last), "after": place(opened, found.first)}
    with drawing():
        labels = [f"before {label(found.last)}", f"after {label(found.first)}"]
        return Result(data, pictured([found.last, found.first], labels))


def clip(job: Job, video: Name, start: Time, end: Time) -> Result:
    """Save a stretch with its sound as a new MP4 for the user, and return its path. You cannot watch it."""
    opened = job.setup.shelf.open(video)
    first, last = stretch(opened, start, end)
    # Two servers may cut the same stretch at once, and neither may replace the other's.
    name = f"{opened.files[0].path.stem[:40]}_{stamp(first)}_{secrets.token_hex(3)}.mp4".replace(":", "-")
    with _cutting:
        path = opened.clip(first, last, unused(job.setup.clips / name))
    return Result({"path": str(path), "start": stamp(first), "end": stamp(last)})


def _sheet(video: Video, span: Span, count: int) -> Result:
    with drawing():
        picture = looking.sheet(video, span, count, SIDE, label)
        encoded = jpeg(picture.image)
    times = [frame.position for frame in picture.frames]
    return Result(
        {"times": [stamp(time) for time in times], "longest_unseen_seconds": _longest_gap(times, span)},
        encoded,
    )


def _longest_gap(times: list[float], span: Span) -> float:
    return round(max(later - earlier for earlier, later in itertools.pairwise([span[0], *times, span[1]])), 2)


def _facts(file: VideoFile) -> Data:
    clock = file.clock_at(0)
    facts = {
        "file": file.path.name,
        "starts_at": stamp(file.offset),
        "duration": stamp(file.duration),
        "width": file.width,
        "height": file.height,
        "fps": round(file.fps, 3),
        "subtitle_files": fitting((path.name for path in file.subtitle_files), 2000),
    }
    return facts | ({"clock": clock.isoformat(timespec="seconds")} if clock else {})
