"""How likely each statement is to be the one asked about."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from longlook.index.words import keywords
from longlook.index.words.meaning import Meaning
from longlook.index.words.passages import Passage, Statement
from longlook.models.embedded.sentences import Sentences

_BY_MEANING, _BY_KEYWORD = 12, 6  # candidates, at the least
_MOST_BY_MEANING = 100  # every line is a little alike, and each costs a pass of the ranking model
_WIDENED = 4  # the best of them are also tried with their neighbours
_WORTH_WIDENING = 0.7  # log odds
_VERBATIM = 0.9
_OF_A_SIGHT = 1.5  # log odds, not fitted: words on the subject of a sight seldom say how it looks


class Signs(NamedTuple):
    relevance: float
    """The ranking model's log odds."""
    similarity: float
    coverage: float
    visual: float

    @property
    def log_odds(self) -> float:
        return float(np.dot(WEIGHTS, self)) + BIAS - _OF_A_SIGHT * (self.visual > 0)


# A logistic fit, which `benchmarks/words.py --fit` makes again.
WEIGHTS, BIAS = Signs(0.5, 14.8, 2.0, -29.4), -5.8


def by_keyword(query: str, statements: Sequence[Statement]) -> list[tuple[Passage, float]]:
    passages = [statement.passage for statement in statements]
    shares = keywords.coverage(query, [passage.text for passage in passages]).tolist()
    return [(passage, _literal(share)) for passage, share in zip(passages, shares, strict=True) if share]


async def by_both(
    query: str, statements: Sequence[Statement], top: int, model: Sentences
) -> list[tuple[Passage, float]]:
    # Someone who types words rather than a question wants the places that hold them, whatever those mean.
    literally = not keywords.is_question(query)
    scored = []
    for passage, signs in await candidates(query, statements, top, model):
        doubt = 1 / (1 + np.exp(signs.log_odds)) * (1 - literally * _literal(signs.coverage))
        scored.append((passage, float(1 - doubt)))
    return scored


async def candidates(
    query: str, statements: Sequence[Statement], top: int, model: Sentences
) -> list[tuple[Passage, Signs]]:
    """The statements closest by meaning or by keyword, each as narrow as it can be and still answer."""
    places: dict[str, list[Statement]] = {}
    for statement in statements:
        places.setdefault(statement.passage.text, []).append(statement)
    texts, meaning = list(places), await Meaning.of(query, model)
    similarity = await meaning.similarity(texts)
    coverage = await asyncio.to_thread(keywords.coverage, query, texts)
    closest = np.argsort(-similarity)[: max(_BY_MEANING, min(top, _MOST_BY_MEANING))]
    fullest = np.lexsort((-similarity, -coverage))[: max(_BY_KEYWORD, top)]
    chosen = list(dict.fromkeys([*closest, *fullest[coverage[fullest] > 0]]))
    relevance = await model.relevance(query, [texts[number] for number in chosen])
    found = [
        (statement, Signs(float(odds), float(similarity[n]), float(coverage[n]), meaning.visual))
        for n, odds in zip(chosen, relevance, strict=True)
        for statement in places[texts[n]][:top]
    ]
    found.sort(key=lambda pair: -pair[1].log_odds)
    widened = [await _widen(query, meaning, *pair) for pair in found[:_WIDENED]]
    return widened + [(statement.passage, signs) for statement, signs in found[_WIDENED:]]


async def _widen(query: str, meaning: Meaning, statement: Statement, alone: Signs) -> tuple[Passage, Signs]:
    if not statement.wider:
        return statement.passage, alone
    texts = [passage.text for passage in statement.wider]
    measured = zip(await meaning.model.relevance(query, texts), await meaning.similarity(texts), strict=True)
    signs = [alone._replace(relevance=float(odds), similarity=float(cosine)) for odds, cosine in measured]
    passage, best = max(zip(statement.wider, signs, strict=True), key=lambda pair: pair[1].log_odds)
    if best.log_odds > alone.log_odds + _WORTH_WIDENING:
        return passage, best
    return statement.wider[-1] if statement.leads_on else statement.passage, alone


def _literal(coverage: float) -> float:
    """The probability from keywords alone."""
    return _VERBATIM * coverage**2
