"""Which of the lasting changes a description or a question is about."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from PIL.Image import Image

from longlook.index.watch.contrast import Kind
from longlook.index.watch.lasting import Change, lasting_changes
from longlook.index.watch.masks import Box
from longlook.index.watch.narrowing import Transition, narrow_change
from longlook.models import embedded
from longlook.spans import Span
from longlook.video import Video

_CANDIDATES = 12
_FITS = 0.02


@dataclass(frozen=True)
class FoundChange:
    change: Change
    transition: Transition
    score: float | None
    """How much better the words fit the place with the thing than without. None if nothing was compared."""


async def find_change(
    video: Video, span: Span, description: str, kind: Kind | None = None, *, top: int = 3
) -> list[FoundChange]:
    """The changes that fit, the best first, each narrowed to two frames. Empty if none does."""
    changes = await asyncio.to_thread(lasting_changes, video, span, top=_CANDIDATES)
    changes = [change for change in changes if kind in (None, "changed") or change.kind in (kind, "changed")]
    ranked: list[tuple[Change, float | None]] = [(change, None) for change in changes]
    if len(changes) > 1 and embedded.is_installed():
        scored = zip(changes, await _scores(video, changes, description), strict=True)
        ranked = [pair for pair in sorted(scored, key=lambda pair: -pair[1]) if pair[1] >= _FITS]
    found = []
    for change, score in ranked[:top]:
        if transition := await asyncio.to_thread(narrow_change, video, change):
            found.append(FoundChange(change, transition, score))
    return found


async def _scores(video: Video, changes: Sequence[Change], description: str) -> list[float]:
    model = await asyncio.to_thread(embedded.open_search_model)
    (words,) = await model.embed_texts([description])
    scores = []
    for change in changes:
        frames = await asyncio.to_thread(video.frames_at, [change.before[1], change.after[0]])
        crops = [_around(frame.image, change.box) for frame in frames]
        before, after = (await model.embed_pictures(crops) @ words).tolist()
        gains = {"appeared": after - before, "vanished": before - after, "changed": abs(after - before)}
        scores.append(gains[change.kind])
    return scores


def _around(image: Image, box: Box) -> Image:
    """A square with the thing in its middle half, moved if need be to lie in the picture."""
    left, top, right, bottom = (edge * length for edge, length in zip(box, image.size * 2, strict=True))
    side = 2 * max(right - left, bottom - top)
    width, height = min(side, image.width), min(side, image.height)
    x = min(max(0, (left + right - width) / 2), image.width - width)
    y = min(max(0, (top + bottom - height) / 2), image.height - height)
    return image.crop((x, y, x + width, y + height))
