import asyncio
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.index.subtitles import Cue
from longlook.index.words import search_words
from longlook.index.words.keywords import coverage

MEETING = [
    "Can everyone hear me?",
    "So, pricing.",
    "We went back and forth, but let's go",
    "with nine euros a seat.",
    "This project is wearing me out.",
    "The warehouse in Lisbon opens in June.",
    "Thanks, everyone.",
]
SCREEN = [Cue(50, 60, "Voucher code"), Cue(50, 60, "XK-4471"), Cue(70, 80, "Shirts and coats for men")]


def spoken(lines):
    return [Cue(4 * number, 4 * number + 3.5, line) for number, line in enumerate(lines)]


def search(query, speech=MEETING, screen=SCREEN, top=3):
    return asyncio.run(search_words(query, {"speech": spoken(speech), "screen": screen}, top))


class Counting:
    revision = "counting"

    def __init__(self):
        self.embedded = []

    async def embed(self, texts):
        self.embedded += texts
        return np.array(
            [np.random.default_rng(zlib.crc32(text.encode())).normal(0, 1 / 16, 256) for text in texts]
        )

    async def relevance(self, query, passages):
        return np.zeros(len(passages))


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr("longlook.extras.is_installed", lambda extra: extra != "local")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("XK-4471", "use XK4471 today"),
        ("xk4471", "it is a X K 4 4 7 1."),
        ("X K 4 4 7 1", "xk-44 71"),
        ("calculo", "Aula de Cálculo"),
        ("Größe", "GROSSE"),
        ("定价", "我们讨论了定价问题"),
        ("定价是多少？", "关于定价"),
        ("What about the invoices?", "one invoice"),
        ('NEAR("a" OR b*) -c', "near a or b c"),
    ],
)
def test_keywords_match_however_they_are_written(query, text):
    assert coverage(query, [text, "决定 价格 44710 nothing"]).tolist() == [1, 0]


@given(st.text(), st.text())
def test_any_text_stays_text(query, text):
    assert 0 <= coverage(query, [text])[0] <= 1


def test_keywords_alone_quote_whole_statements(no_models):
    (match,) = search("forth nine euros")
    assert (match.source, match.start, match.end, match.weak) == ("speech", 8, 15.5, False)
    assert match.quote == "We went back and forth, but let's go with nine euros a seat."
    assert [match.quote for match in search("What is the voucher code?")] == ["Voucher code XK-4471"]
    assert [match.weak for match in search("Which yellow lorry left the warehouse?")] == [True]


def test_only_new_statements_are_embedded(monkeypatch):
    model = Counting()
    monkeypatch.setattr("longlook.models.embedded.sentences.open_sentences", lambda: model)
    assert search("Lisbon", [], []) == [] and not model.embedded
    assert search("Lisbon")[0].start == 20
    model.embedded.clear()
    search("Lisbon", [*MEETING, "One more thing."])
    assert "One more thing." in model.embedded
    assert not set(model.embedded) & set(MEETING)


@pytest.mark.real_models
def test_meaning_across_languages():
    for query, words in [
        ("What did we decide on pricing?", "nine euros"),
        ("新仓库在哪里？", "Lisbon"),
        ("¿Cuál es el código del cupón?", "XK-4471"),
    ]:
        best = search(query)[0]
        assert words in best.quote and not best.weak
    assert search("What is the man wearing?")[0].weak
