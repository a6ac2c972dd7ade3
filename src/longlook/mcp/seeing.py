"""The tools that only read the video. Their docstrings are what the host's model is told."""

import asyncio
import itertools
import math
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from PIL.Image import Image
from pydantic import Field

from longlook import events, looking, spans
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
from longlook.video import DamageError, Video, VideoFile
from longlook.video.cells import SLACK, Cell
from longlook.video.output import writing
from longlook.video.pool import on_all_cores

_FILES_A_PAGE = 100  # the first time, a frame of each is decoded to learn its size
_LISTED_SECONDS = 600  # listing the frames of a stretch reads all its packets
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
    To see what caused it, such as a tap, zoom on the 5 s before.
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
    with _cutting:
        path = opened.clip(first, last, _new_file(job, opened, first, ".mp4"))
    return Result({"path": str(path), "start": stamp(first), "end": stamp(last)})


def save_frame(job: Job, video: Name, time: Time) -> Result:
    """Save a frame at full resolution as a new PNG, such as for a bug report, and return its path."""
    opened = job.setup.shelf.open(video)
    with drawing():
        frame = opened.frame_at(time)
        with writing(path := _new_file(job, opened, frame.position, ".png"), [".png"], ()) as partial:
            frame.image.save(partial)
    return Result({"path": str(path)} | place(opened, frame))


def _sheet(video: Video, span: Span, count: int) -> Result:
    with drawing():
        picture = looking.sheet(video, span, count, SIDE, label)
        times = [frame.position for frame in picture.frames]
        unseen = _longest_gap(times, span)
        if len(times) < count and span[1] - span[0] <= _LISTED_SECONDS:
            # A screen recording has frames only where it changes, so most cells show the same one.
            missed = [time for time in _frame_times(video, span) if not _among(time, times)]
            spare = min(count - len(times), len(missed))
            times = sorted(times + [missed[len(missed) * n // spare] for n in range(spare)])
            with suppress(DamageError):  # which `looking.sheet` has reported
                shown = video.frames_at(times, side_for(len(times)))
                picture = looking.side_by_side(shown, SIDE, list(map(label, shown)))
                unseen = _longest_gap(times, span) if spare < len(missed) else 0
        encoded = jpeg(picture.image)
    return Result({"times": list(map(label, picture.frames)), "longest_unseen_seconds": unseen}, encoded)


def _frame_times(video: Video, span: Span) -> list[float]:
    return [
        file.offset + time
        for file in video.files
        for part in spans.clip([(span[0] - file.offset, span[1] - file.offset)], 0, file.duration)
        for time in file.reader.times_in(Cell(*part))
    ]


def _among(time: float, times: list[float]) -> bool:
    return any(abs(time - other) < SLACK for other in times)


def _longest_gap(times: list[float], span: Span) -> float:
    """The first frame may have appeared before the stretch begins."""
    edges = [span[0], *(max(span[0], time) for time in times), span[1]]
    return round(max(later - earlier for earlier, later in itertools.pairwise(edges)), 2)


def _new_file(job: Job, video: Video, time: float, suffix: str) -> Path:
    """Two servers may save the same moment at once, and neither may replace the other's file."""
    name = f"{video.files[0].path.stem[:40]}_{stamp(time)}_{secrets.token_hex(3)}{suffix}"
    return unused(job.setup.clips / name.replace(":", "-"))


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
