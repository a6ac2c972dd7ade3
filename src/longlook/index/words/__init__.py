"""Search over what is said and what is written on screen, by keyword and by meaning."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from longlook.index.subtitles.cues import Cue
from longlook.index.words import ranking
from longlook.index.words.passages import statements
from longlook.models import embedded
from longlook.models.embedded import sentences

__all__ = ["WordMatch", "search_words"]

_WEAK = 0.2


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
    if embedded.is_installed():
        model = await asyncio.to_thread(sentences.open_sentences)
        found = await ranking.candidates(query, searched, top, model)
        scored = [(candidate.passage, candidate.probability(query)) for candidate in found]
    else:
        scored = await asyncio.to_thread(ranking.by_keyword, query, searched)
    matches: list[WordMatch] = []
    for passage, score in sorted(scored, key=lambda pair: (-pair[1], pair[0].start)):
        match = WordMatch(passage.source, passage.start, passage.end, passage.text, score, score < _WEAK)
        if len(matches) < top and not any(_repeats(match, better) for better in matches):
            matches.append(match)
    return matches


def _repeats(a: WordMatch, b: WordMatch) -> bool:
    """Whether two matches are of one statement or one screen."""
    return a.source == b.source and (a.start == b.start or (_overlap(a, b) and _share_words(a, b)))


def _overlap(a: WordMatch, b: WordMatch) -> bool:
    return a.start < b.end and b.start < a.end


def _share_words(a: WordMatch, b: WordMatch) -> bool:
    return a.source != "screen" or a.quote in b.quote or b.quote in a.quote
