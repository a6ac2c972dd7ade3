"""How likely each statement is to be the one asked about."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from longlook.index.words import keywords
from longlook.index.words.passages import Passage, Statement
from longlook.index.words.vectors import vectors_of
from longlook.models.embedded.sentences import Sentences

_BY_MEANING, _BY_KEYWORD = 12, 6  # candidates, at the least
_WIDENED = 4  # the best of them are also tried with their neighbours
_WORTH_WIDENING = 1.5  # log odds
_VERBATIM = 0.9

# A logistic fit of the three signs below. `benchmarks/words.py --fit` makes it again.
WEIGHTS, BIAS = (0.5, 15.0, 1.0), -10.5


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    relevance: float
    """The ranking model's log odds."""
    similarity: float
    coverage: float

    @property
    def signs(self) -> tuple[float, float, float]:
        return self.relevance, self.similarity, self.coverage

    def probability(self, query: str) -> float:
        fitted = float(1 / (1 + np.exp(-np.dot(WEIGHTS, self.signs) - BIAS)))
        return (
            max(fitted, _VERBATIM + fitted * (1 - _VERBATIM)) if _verbatim(query, self.coverage) else fitted
        )


def by_keyword(query: str, statements: Sequence[Statement]) -> list[tuple[Passage, float]]:
    """With no model, a passage is as likely as the share of the query's words in it suggests."""
    passages = [statement.passage for statement in statements]
    shares = keywords.coverage(query, [passage.text for passage in passages]).tolist()
    return [
        (passage, _VERBATIM if _verbatim(query, share) else 0.7 * share**2)
        for passage, share in zip(passages, shares, strict=True)
        if share
    ]


async def candidates(
    query: str, statements: Sequence[Statement], top: int, model: Sentences
) -> list[Candidate]:
    """The statements closest by meaning or by keyword, each as narrow as it can be and still answer."""
    places: dict[str, list[Statement]] = {}
    for statement in statements:
        places.setdefault(statement.passage.text, []).append(statement)
    texts = list(places)
    similarity = await vectors_of(texts, model) @ (await model.embed([query]))[0]
    coverage = await asyncio.to_thread(keywords.coverage, query, texts)
    closest = np.argsort(-similarity)[: max(_BY_MEANING, top)]
    fullest = np.lexsort((-similarity, -coverage))[: max(_BY_KEYWORD, top)]
    chosen = list(dict.fromkeys([*closest, *fullest[coverage[fullest] > 0]]))
    relevance = await model.relevance(query, [texts[number] for number in chosen])
    found = [
        (statement, Candidate(statement.passage, float(odds), float(similarity[n]), float(coverage[n])))
        for n, odds in zip(chosen, relevance, strict=True)
        for statement in places[texts[n]][:top]
    ]
    found.sort(key=lambda pair: -pair[1].probability(query))
    widened = [await _widen(query, *pair, model) for pair in found[:_WIDENED]]
    return widened + [candidate for _, candidate in found[_WIDENED:]]


async def _widen(query: str, statement: Statement, alone: Candidate, model: Sentences) -> Candidate:
    if not statement.wider:
        return alone
    relevance = await model.relevance(query, [passage.text for passage in statement.wider])
    best = int(relevance.argmax())
    if relevance[best] < alone.relevance + _WORTH_WIDENING:
        return alone
    return Candidate(statement.wider[best], float(relevance[best]), alone.similarity, alone.coverage)


def _verbatim(query: str, coverage: float) -> bool:
    """Someone who types words rather than a question wants the places that hold them all."""
    return coverage > 0.999 and not keywords.is_question(query)
