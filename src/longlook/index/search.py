"""Ranking a picture index's moments against a description or another picture."""

import asyncio
import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from PIL.ImageOps import exif_transpose

from longlook.index.moments import Moment
from longlook.index.part import FINE, Part
from longlook.index.peaks import SAME_SCENE, peaks
from longlook.index.reading import SIZE
from longlook.index.words.keywords import is_question
from longlook.video import Video, VideoFile

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip

_WEAK = 0.05
_SCENES, _LOOKED_THROUGH = 5, 60  # the scene of that rank, among so many matches, is taken to be unrelated
_STANDING_OUT = 1.8  # log odds, less half those of an unrelated scene
_DOUBT = 0.025  # the index's fast vectors can be off by about half this much in similarity
_CONTENDERS = 5
_ALIKE, _ALIKE_SLOPE = 0.85, 40  # two pictures at this cosine are as likely of one scene as not


@dataclass
class _Match:
    file: VideoFile
    start: float
    end: float
    frames: dict[float, float]
    """Its best frames' similarities, by time."""
    by_detail: bool
    scene: NDArray[np.float32]

    @property
    def similarity(self) -> float:
        return max(self.frames.values())


async def search(
    video: Video, parts: Sequence[Part], model: "Siglip", query: str | Image, top: int, refine: bool
) -> list[Moment]:
    vector, score = await _embedded(model, query)
    wanted = max(top, _LOOKED_THROUGH)
    found = (match for part in parts for match in islice(_matches(part, vector), wanted))
    matches = await asyncio.to_thread(heapq.nlargest, wanted, found, lambda match: match.similarity)
    close = [match for match in matches[:_CONTENDERS] if match.similarity > matches[0].similarity - _DOUBT]
    if refine and len(close) > 1 and (wholes := [match for match in close if not match.by_detail]):
        await _rescore(video, wholes, model, vector)
        for match in close:
            if match.by_detail:  # a crop cannot be embedded again, and a close winner is often a lucky one
                match.frames = {time: similarity - _DOUBT / 2 for time, similarity in match.frames.items()}
    matches.sort(key=lambda match: -match.similarity)
    least = _least_score([score(match.similarity) for match in _scenes(matches)])
    return [_moment(match, score(match.similarity), least) for match in matches[:top]]


async def _embedded(
    model: "Siglip", query: str | Image
) -> tuple[NDArray[np.float32], Callable[[float], float]]:
    """The query's vector, and the score for a similarity to it."""
    if not isinstance(query, str):
        return (await model.embed_pictures([_as_shown(query)], exact=True))[0], _likeness
    if is_question(query):
        vector, offset = await model.embed_question(query)
        return vector, lambda similarity: model.probability(similarity + offset)
    return (await model.embed_texts([query]))[0], model.probability


def _scenes(matches: Sequence[_Match]) -> list[_Match]:
    """The best match of each of the first few different scenes."""
    kept: list[_Match] = []
    for match in matches[:_LOOKED_THROUGH]:
        if len(kept) < _SCENES and all(match.scene @ other.scene < SAME_SCENE for other in kept):
            kept.append(match)
    return kept


def _least_score(by_scene: Sequence[float]) -> float:
    """Below this a match is weak. A wordy query fits everything a little, so it has to score higher."""
    if len(by_scene) < _SCENES:
        return _WEAK
    odds = math.exp(_STANDING_OUT) * math.sqrt(by_scene[-1] / (1 - by_scene[-1] + 1e-9))
    return max(_WEAK, odds / (1 + odds))


def _as_shown(image: Image) -> Image:
    """Upright and in RGB, with white where it is transparent."""
    layer = exif_transpose(image).convert("RGBA")
    shown = layer.convert("RGB").point(lambda _: 255)
    shown.paste(layer, mask=layer)
    return shown


def _likeness(similarity: float) -> float:
    return 1 / (1 + math.exp(_ALIKE_SLOPE * (_ALIKE - similarity)))


def _matches(part: Part, query: NDArray[np.float32]) -> Iterator[_Match]:
    timeline, sampled = part.store.timeline(), part.sampled(math.inf)
    if timeline is None:
        return
    # A mark lasts until the next one, but not into video that was never indexed.
    limits = np.array([end for _, end in sampled])
    limit = limits[np.searchsorted(limits, timeline.times, "right").clip(max=len(limits) - 1)]
    ends = np.minimum(np.append(timeline.times[1:], np.inf), limit)
    inside = (ends > part.start) & (ends > timeline.times)
    if not inside.any():
        return
    timeline = replace(
        timeline, times=timeline.times[inside].clip(part.start), pictures=timeline.pictures[inside]
    )
    whole, detail = (timeline.vectors @ query)[timeline.pictures].T
    similarity = np.maximum(whole, detail)
    for peak in peaks(timeline, similarity, ends[inside]):
        frames = {float(timeline.times[mark]): float(similarity[mark]) for mark in peak.best}
        start = max(part.start, peak.start - FINE / 2)  # it began between two samples
        best = peak.best[0]
        scene = timeline.vectors[timeline.pictures[best], 0]
        yield _Match(part.file, start, peak.end, frames, bool(detail[best] > whole[best]), scene)


async def _rescore(
    video: Video, matches: Sequence[_Match], model: "Siglip", query: NDArray[np.float32]
) -> None:
    """Settle a close race with the stock model."""
    positions = [match.file.offset + time for match in matches for time in match.frames]
    frames = await asyncio.to_thread(video.frames_at, positions, SIZE)
    similarities = iter(await model.embed_pictures([frame.image for frame in frames], exact=True) @ query)
    for match in matches:
        match.frames = {time: float(next(similarities)) for time in match.frames}


def _moment(match: _Match, score: float, least: float) -> Moment:
    time, file = max(match.frames, key=match.frames.__getitem__), match.file
    return Moment(
        time, file.path, match.start, match.end, score, score < least, file.offset + time, file.clock_at(time)
    )
