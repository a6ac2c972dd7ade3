"""Which of the lasting changes a description or a question is about."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from PIL.Image import Image

from longlook import extras
from longlook.boxes import Box
from longlook.index.watch.contrast import Kind
from longlook.index.watch.lasting import Change, lasting_changes
from longlook.index.watch.narrowing import Transition, narrow_change
from longlook.models import embedded
from longlook.spans import Span
from longlook.video import Video

_CANDIDATES = 12
_FITS = 0.1  # similarity; a crop and the name of some other thing seldom reach it
VERBS: dict[Kind, str] = {
    "appeared": r"\b(appear|arriv|deliver|(show|turn)\w* up|dropped off|placed|put\b"
    r"|erschien|aufgetaucht|appar[uai]|aparec|появ)|出现|出現|現れ",
    "vanished": r"\b(disappear|vanish|gone\b|missing|remov|stole|steal|took\b|taken\b|picked up"
    r"|verschw|dispar[ua]|desaparec|sumiu|исчез|пропал)|消失|不见|消え|사라",
}


@dataclass(frozen=True)
class FoundChange:
    change: Change
    transition: Transition
    score: float | None
    """How similar the words are to a crop of the thing. None if they were not compared."""


async def find_change(
    video: Video, span: Span, description: str, kind: Kind | None = None, *, top: int = 3
) -> list[FoundChange]:
    """The changes that fit, the best first, each narrowed to two frames. Empty if none does."""
    kind = kind or kind_asked(description)
    changes = await asyncio.to_thread(lasting_changes, video, span, top=_CANDIDATES)
    wanted = [change for change in changes if kind == "changed" or change.kind in (kind, "changed")]
    ranked: list[tuple[Change, float | None]] = [(change, None) for change in wanted]
    if wanted and extras.is_installed("local"):
        scored = zip(wanted, await _scores(video, wanted, description, kind), strict=True)
        ranked = [pair for pair in sorted(scored, key=lambda pair: -pair[1]) if pair[1] >= _FITS]
    found = []
    for change, score in ranked[:top]:
        if transition := await asyncio.to_thread(narrow_change, video, change):
            found.append(FoundChange(change, transition, score))
    return found


def kind_asked(text: str) -> Kind:
    """By its verbs. With those of neither kind, or of both, it is `changed`."""
    kinds = [kind for kind, verbs in VERBS.items() if re.search(verbs, text, re.IGNORECASE)]
    return kinds[0] if len(kinds) == 1 else "changed"


async def _scores(video: Video, changes: Sequence[Change], description: str, kind: Kind) -> list[float]:
    model = await asyncio.to_thread(embedded.open_search_model)
    (words,) = await model.embed_texts([description])
    scores = []
    for change in changes:
        old, new = change.before[1], change.after[0]
        with_thing = {"vanished": [old], "appeared": [new], "changed": [old, new]}
        times = with_thing[kind if change.kind == "changed" else change.kind]
        crops = [_around(f.image, change.box) for f in await asyncio.to_thread(video.frames_at, times)]
        scores.append(float((await model.embed_pictures(crops, exact=True) @ words).max()))
    return scores


def _around(image: Image, box: Box) -> Image:
    """A square with the thing in its middle half, moved if need be to lie in the picture."""
    left, top, right, bottom = (edge * length for edge, length in zip(box, image.size * 2, strict=True))
    side = 2 * max(right - left, bottom - top)
    width, height = min(side, image.width), min(side, image.height)
    x = min(max(0, (left + right - width) / 2), image.width - width)
    y = min(max(0, (top + bottom - height) / 2), image.height - height)
    return image.crop((x, y, x + width, y + height))
