"""Making a request smaller, when the budget or the model's context cannot hold it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from longlook import events
from longlook.models import Message, Picture, Request
from longlook.run.run import Run

T = TypeVar("T")

_OPENING = 2  # messages: the instructions and the question, whose text is never cut
_SHORT = 400  # characters that are not worth cutting


async def thinned(run: Run, items: Sequence[T], request: Callable[[Sequence[T]], Request]) -> Sequence[T]:
    """As many of the items, evenly spread, as a final request can hold. At least one is kept."""
    kept = items
    while len(kept) > 1 and not await run.can_afford(request(kept), final=True):
        count = len(kept) * 3 // 4
        kept = [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]
    return kept


def forget(history: list[Message]) -> bool:
    """Drop the oldest picture but the last, or else halve the longest result. False if neither is left."""
    parts = [
        (m, p, part)
        for m, message in enumerate(history)
        if message.role in ("user", "tool")
        for p, part in enumerate(message.parts)
    ]
    pictures = [(m, p) for m, p, part in parts if isinstance(part, Picture)]
    texts = [(m, p, part) for m, p, part in parts if isinstance(part, str) and len(part) > _SHORT]
    results = [(m, p, text) for m, p, text in texts if m >= _OPENING]
    if len(pictures) > 1:
        (m, p), shorter = pictures[0], "[picture dropped to make room]"
    elif results:
        m, p, text = max(results, key=lambda result: len(result[2]))
        shorter = f"{text[: len(text) // 2]} [cut to make room]"
    else:
        return False
    events.emit("forget", message=m, part=p)
    history[m] = replace(history[m], parts=[*history[m].parts[:p], shorter, *history[m].parts[p + 1 :]])
    return True
