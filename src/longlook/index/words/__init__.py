"""Search over what is said and what is written on screen, by keyword and by meaning."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from longlook import extras
from longlook.index.subtitles.cues import Cue
from longlook.index.words import ranking
from longlook.index.words.passages import statements
from longlook.models.embedded import sentences

__all__ = ["WordMatch", "search_words"]

WEAK = 0.2


@dataclass(frozen=True)
class WordMatch:
    source: str
    """The key of the cues that it is from: "speech" or "screen"."""
    start: float
    end: float
    quote: str
    score: float
    """About the probability that this is the passage asked about."""
    weak: bool


async def search_words(query: str, cues: Mapping[str, Sequence[Cue]], top: int) -> list[WordMatch]:
    """Distinct passages, best first. Without the `local` extra, only keywords match."""
    searched = await asyncio.to_thread(
        lambda: [s for source in cues for s in statements(source, cues[source])]
    )
    query = query.encode(errors="replace").decode().strip()  # a terminal can pass on half a character
    if not (searched and query and top > 0):
        return []
    if extras.is_installed("local"):
        model = await asyncio.to_thread(sentences.open_sentences)
        scored = await ranking.by_both(query, searched, top, model)
    else:
        scored = await asyncio.to_thread(ranking.by_keyword, query, searched)
    matches: list[WordMatch] = []
    for passage, score in sorted(scored, key=lambda pair: (-pair[1], pair[0].start)):
        match = WordMatch(passage.source, passage.start, passage.end, passage.text, score, score < WEAK)
        if len(matches) < top and not any(_repeats(match, better) for better in matches):
            matches.append(match)
    return matches


def _repeats(a: WordMatch, b: WordMatch) -> bool:
    """Whether `a` adds nothing: it is of the same statement or screen, or is the same poor guess again."""
    if a.source != b.source:
        return False
    overlap = min(a.end, b.end) - max(a.start, b.start)
    share_words = a.quote in b.quote or b.quote in a.quote
    return (
        a.start == b.start
        or (overlap > 1 and (share_words or a.source != "screen"))
        or (a.weak and share_words)
    )
