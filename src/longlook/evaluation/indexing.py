"""A folder's index, built on a cluster with a file for each worker at a time."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from longlook import cache, events, spans
from longlook.api import build_index_async
from longlook.background import wait_for
from longlook.errors import InputError
from longlook.evaluation.cluster import Worker, spread, workers
from longlook.index import SOURCES
from longlook.spans import Span
from longlook.times import parse_time
from longlook.video import Video, VideoFile
from longlook.video.file import Time, span


class Indexer:
    async def index(
        self, path: Path, part: Span, sources: Sequence[str], coarse: bool, seconds: float | None, mark: Path
    ) -> list[Span]:
        if not (mark.exists() and cache.entry("cluster", mark.name) == mark.parent):
            raise InputError(
                "A node cannot see this cache. Set LONGLOOK_HOME to a folder that all of them share."
            )
        return await build_index_async(
            path, sources=sources, start=part[0], end=part[1], coarse=coarse, max_seconds=seconds
        )


def build_index_on(
    ray: str,
    source: str,
    *,
    start: Time,
    end: Time | None,
    coarse: bool,
    max_seconds: float | None,
    sources: Sequence[str] = SOURCES,
) -> list[Span]:
    """As `longlook.build_index`."""
    video = Video(source)
    first, last = span(start, end, video.duration)
    deadline = time.monotonic() + (math.inf if max_seconds is None else parse_time(max_seconds))
    jobs = [
        (file, part)
        for file in video.files
        for part in spans.clip([(first - file.offset, last - file.offset)], 0, file.duration)
    ]
    mark = cache.entry("cluster", "shared") / "shared"
    mark.touch()
    covered: list[list[Span]] = []

    async def do(worker: Worker[Indexer], job: tuple[VideoFile, Span]) -> None:
        file, part = job
        seconds = None if max_seconds is None else max(0, deadline - time.monotonic())
        built = await worker.run(Indexer.index, file.path, part, sources, coarse, seconds, mark)
        covered.append([(file.offset + a, file.offset + b) for a, b in built])
        events.progress("Indexing files", len(covered), len(jobs))

    with workers(Indexer, ray, gpus=True) as team:
        wait_for(spread(jobs, team, 1, do))
    if time.monotonic() > deadline:
        events.notice("Time ran out, so the index may be incomplete. Run the command again to go on.")
    return spans.merge(stretch for built in covered for stretch in built)
