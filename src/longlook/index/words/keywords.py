"""Search by the words themselves, in SQLite's FTS5."""

import itertools
import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, in which spaces do not set a word apart.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0970-\u0dff"  # whose vowel signs are not letters to `re`
_PIECE = re.compile(rf"([{_UNSPACED}]+)|\d+|(?:[^\W\d_{_UNSPACED}]|[{_INDIC}])+")
_ACCENT = re.compile("[\u0300-\u036f\u064b-\u0652]")
_STROKED = str.maketrans("øłđı", "oldi")
_MAX_TERMS = 64

_ASKING = re.compile(
    "what|when|where|which|who|whom|whose|why|how|que|qual|quais|quando|onde|quem|como|cual|cuando|donde|quien|"
    "cuanto|quanto|quel|quelle|quand|combien|comment|pourquoi|wann|wo|wer|wie|welche|welcher|warum"
)
_FILLER = re.compile(
    f"{_ASKING.pattern}|a|an|the|is|are|was|were|be|do|does|did|of|on|in|at|to|for|and|or|it|s|i|we|you|he|she|"
    "they|this|that|about|with|there|say|said|says|mention|mentioned|o|os|as|e|de|da|el|la|los|las|es|en|del|le|"
    "les|est|un|une|du|der|die|das|ist|ein|eine"
)
_UNSPACED_FILLERS = re.compile("为什么|什么|多少|怎么|哪里|哪个|我们|[的了是吗呢谁]")


def is_question(query: str) -> bool:
    return bool(
        re.search("[?？؟]|什么|多少|怎么|哪|吗", query) or any(map(_ASKING.fullmatch, _pieces(query)[:2]))
    )


def coverage(query: str, texts: Sequence[str]) -> NDArray[np.float64]:
    """For each text, the share of the query's words that it holds, with rare words counting for more."""
    held, total = np.zeros(len(texts)), 0.0
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(terms, tokenize='porter ascii', content='')")
        rows = ((number, " ".join(_terms(text))) for number, text in enumerate(texts))
        database.executemany("INSERT INTO texts (rowid, terms) VALUES (?, ?)", rows)
        for term in _query_terms(query):
            # A term holds letters or digits only, so nothing in it can end the quotes.
            found = [row for (row,) in database.execute("SELECT rowid FROM texts(?)", [f'"{term}"'])]
            rarity = math.log(1 + (len(texts) + 1) / (len(found) + 1))
            held[found] += rarity
            total += rarity
    return held / (total or 1)


def _pieces(text: str) -> list[str]:
    """Runs of letters and runs of digits, without case or accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    return [match[0] for match in _PIECE.finditer(unicodedata.normalize("NFC", bare))]


def _terms(text: str) -> Iterator[str]:
    """Every way in which a query may name a part of this text."""
    pieces = _pieces(text)
    for piece in pieces:
        yield from [*piece, *_pairs(piece)] if _is_unspaced(piece) else [piece]
    for kind, run in itertools.groupby(pieces, _spelled):
        if kind and len(parts := list(run)) > 1:
            # "a X K" holds "XK", and "4 4 7 1" or "44 71" holds "4471".
            yield from ("".join(parts[skipped:]) for skipped in range(min(3, len(parts) - 1)))


def _query_terms(query: str) -> list[str]:
    terms: list[str] = []
    for kind, run in itertools.groupby(
        _pieces(_UNSPACED_FILLERS.sub(" ", query)) or _pieces(query), _spelled
    ):
        parts = list(run)
        if kind and all(len(part) < 4 for part in parts[1:]):
            parts = ["".join(parts)]
        for part in parts:
            terms += (_pairs(part) if _is_unspaced(part) else []) or [part]
    return list(dict.fromkeys([term for term in terms if not _FILLER.fullmatch(term)] or terms))[:_MAX_TERMS]


def _spelled(piece: str) -> str:
    """What kind of longer thing this may be a spaced-out part of."""
    return "number" if piece.isdigit() else "letters" if len(piece) == 1 and piece.isascii() else ""


def _is_unspaced(piece: str) -> bool:
    return not piece.isascii() and bool(re.match(f"[{_UNSPACED}]", piece))


def _pairs(piece: str) -> list[str]:
    return [a + b for a, b in itertools.pairwise(piece)]
