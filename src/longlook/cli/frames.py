"""Commands that only read the video: info, frame, sheet and clip."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longlook.cli.display import printable
from longlook.cli.options import End, Json, Source, Start
from longlook.errors import InputError
from longlook.paths import unused
from longlook.times import format_time, parse_time

if TYPE_CHECKING:
    from PIL.Image import Image

    from longlook.video import Video, VideoFile

Out = Annotated[
    Path | None,
    typer.Option("--out", "-o", help="The file to write. By default, a new name in the current folder."),
]


def info(source: Source, as_json: Json = False) -> None:
    """Show how long a video is, and the files in it."""
    from longlook.video.pool import on_all_cores

    with _opened(source) as video:
        if as_json:
            files = on_all_cores(_facts, video.files)
            typer.echo(json.dumps({"source": video.source, "duration": video.duration, "files": files}))
        elif len(video.files) == 1:
            typer.echo(_summary(video.files[0]))
        else:
            for file, summary in zip(video.files, on_all_cores(_summary, video.files), strict=True):
                typer.echo(f"{format_time(file.offset):>10}  {summary}")
            typer.echo(f"{len(video.files)} files, {format_time(video.duration)} in all")


def frame(
    source: Source,
    time: Annotated[str, typer.Argument(help="75, 1:15, 01:01:15.5 or 1h5m.")],
    out: Out = None,
    size: Annotated[int | None, typer.Option(help="Shrink to this longest side, in pixels.")] = None,
) -> None:
    """Save the frame that a player shows at a time."""
    seconds = parse_time(time)
    with _opened(source) as video:
        shown = video.frame_at(seconds, size)
        _save(shown.image, out or unused(Path(f"{shown.video.stem}-{_stamp(shown.time)}.jpg")), video)


def sheet(
    source: Source,
    out: Out = None,
    frames: Annotated[int, typer.Option("--frames", "-n", help="How many frames.")] = 16,
    start: Start = "0",
    end: End = None,
    columns: Annotated[int | None, typer.Option(help="By default, as many as there are rows.")] = None,
    cell: Annotated[int, typer.Option(help="The longest side of a cell, in pixels.")] = 320,
) -> None:
    """Save a contact sheet of frames labelled with their times."""
    from longlook.video.sheet import check_sheet, contact_sheet

    check_sheet(frames, columns, cell)
    with _opened(source) as video:
        sampled = video.sample(frames, start, end, cell)
        if not sampled:
            raise InputError(f"No frame of {source} can be read there. Try another --from and --to.")
        picture = contact_sheet(sampled, columns=columns, cell=cell)
        _save(picture, out or unused(Path(f"{sampled[0].video.stem}-sheet.jpg")), video)


def clip(
    source: Source,
    start: Annotated[str, typer.Argument(help="75, 1:15, 01:01:15.5 or 1h5m.")],
    end: Annotated[str, typer.Argument(help="Where the clip ends.")],
    out: Out = None,
) -> None:
    """Save part of a video, with its sound, as an MP4."""
    first, last = parse_time(start), parse_time(end)
    with _opened(source) as video:
        name = f"{video.files[0].path.stem}-{_stamp(first)}-{_stamp(last)}"
        path = video.clip(first, last, out or unused(Path(f"{name}.mp4")))
    typer.echo(printable(str(path)))


@contextmanager
def _opened(source: str) -> Iterator["Video"]:
    from longlook.video import Video

    with Video(source) as video:
        yield video


def _facts(file: "VideoFile") -> dict[str, Any]:
    clock = file.clock_at(0)
    return {
        "path": str(file.path),
        "offset": file.offset,
        "duration": file.duration,
        "width": file.width,
        "height": file.height,
        "fps": file.fps,
        "clock": clock.isoformat() if clock else None,
        "subtitle_files": [str(path) for path in file.subtitle_files],
    }


def _summary(file: "VideoFile") -> str:
    facts = [format_time(file.duration), f"{file.width}x{file.height}", f"{file.fps:.4g} fps"]
    if clock := file.clock_at(0):
        facts.append(f"recorded {clock.isoformat(' ', 'seconds')}")
    facts += [f"subtitles {path.name}" for path in file.subtitle_files]
    return printable(f"{file.path.name}: {', '.join(facts)}")


def _stamp(seconds: float) -> str:
    return format_time(seconds, 2).replace(":", "-")


def _save(image: "Image", path: Path, video: "Video") -> None:
    from longlook.video.output import writing

    with writing(path, (".jpg", ".jpeg", ".png", ".webp"), [file.path for file in video.files]) as partial:
        image.save(partial, quality=92)
    typer.echo(printable(str(path)))
