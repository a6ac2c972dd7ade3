"""Two small multilingual models: one finds passages close in meaning, and one judges each against a query."""

import asyncio
import json
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from longlook.models.embedded.layers import Floats, Layers, gelu, unit

if TYPE_CHECKING:
    from longlook.models.embedded.hub import Weights

SENTENCE_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
RANKING_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_MAX_TOKENS = 192
_BATCH_TOKENS = 320  # more would not stay in the processor's cache
_START, _PAD, _END, _UNKNOWN = range(4)

_loading = threading.Lock()


class _Roberta:
    def __init__(self, weights: "Weights") -> None:
        config = json.loads((weights.folder / "config.json").read_bytes())
        self.layers = Layers(weights.folder, "roberta.", config["layer_norm_eps"])
        self._depth = config["num_hidden_layers"]

    async def read(self, texts: Sequence[list[int]]) -> Floats:
        """The final state of each text's first token, which stands for the whole."""
        order = sorted(range(len(texts)), key=lambda number: len(texts[number]))  # so little is padding
        batches: list[list[list[int]]] = [[]]
        for text in (texts[number] for number in order):
            if len(text) * (len(batches[-1]) + 1) > _BATCH_TOKENS:
                batches.append([])
            batches[-1].append(text)
        states = [await asyncio.to_thread(self._read, batch) for batch in batches]
        return np.concatenate(states)[np.argsort(order)]

    def _read(self, texts: list[list[int]]) -> Floats:
        layers, length = self.layers, max(map(len, texts))
        ids = np.array([text + [_PAD] * (length - len(text)) for text in texts])
        tokens = layers.rows("embeddings.word_embeddings", ids)
        tokens += layers.rows("embeddings.position_embeddings", np.arange(length) + _PAD + 1)
        tokens += layers.rows("embeddings.token_type_embeddings", [0])
        tokens = layers.norm("embeddings.LayerNorm", tokens)
        for layer in (f"encoder.layer.{depth}" for depth in range(self._depth)):
            projections = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
            attended = layers.attend(projections, tokens, padding=ids == _PAD)
            tokens += layers.linear(f"{layer}.attention.output.dense", attended)
            tokens = layers.norm(f"{layer}.attention.output.LayerNorm", tokens)
            hidden = gelu(layers.linear(f"{layer}.intermediate.dense", tokens))
            tokens += layers.linear(f"{layer}.output.dense", hidden)
            tokens = layers.norm(f"{layer}.output.LayerNorm", tokens)
        return tokens[:, 0]


class Sentences:
    def __init__(self, embedding: "Weights", ranking: "Weights") -> None:
        from sentencepiece import SentencePieceProcessor

        self.revision = embedding.revision
        self._embedder, self._ranker = _Roberta(embedding), _Roberta(ranking)
        vocabulary = (embedding.folder / "sentencepiece.bpe.model").read_bytes()  # both models have this one
        self._tokenizer = SentencePieceProcessor(model_proto=vocabulary)

    async def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, for queries and passages alike."""
        return unit(await self._embedder.read([self._ids(text, _MAX_TOKENS) for text in texts]))

    async def relevance(self, query: str, passages: Sequence[str]) -> Floats:
        """Log odds that each passage answers the query, as it would be in a web search."""
        asked = self._ids(query, _MAX_TOKENS // 2)
        pairs = [[*asked, _END, *self._ids(text, _MAX_TOKENS - len(asked))[1:]] for text in passages]
        layers, states = self._ranker.layers, await self._ranker.read(pairs)
        return layers.linear("classifier.out_proj", np.tanh(layers.linear("classifier.dense", states)))[:, 0]

    def _ids(self, text: str, most: int) -> list[int]:
        """The models number each piece one higher than their tokenizer does."""
        pieces = self._tokenizer.encode(text.encode(errors="replace"))[: most - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]


def open_sentences() -> Sentences:
    """It stays loaded."""
    with _loading:
        return _load()


@cache
def _load() -> Sentences:
    from longlook.models.embedded.hub import fetch

    return Sentences(fetch(SENTENCE_MODEL), fetch(RANKING_MODEL))
