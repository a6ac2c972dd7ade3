"""Two small multilingual models: one finds passages close in meaning, and one judges each against a query."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from longlook.models.embedded import _loading

if TYPE_CHECKING:
    from longlook.models.embedded.hub import Weights

SENTENCE_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
RANKING_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_MAX_TOKENS = 192
_BATCH = 16

Floats = NDArray[np.float32]


class _Encoder:
    def __init__(self, weights: "Weights", kind: str) -> None:
        import transformers
        from tokenizers import Tokenizer

        from longlook.models.embedded.device import best_device, best_dtype
        from longlook.models.embedded.loading import load
        from longlook.models.embedded.worker import Worker

        self._model = load(getattr(transformers, kind), weights, dtype=best_dtype(), device_map=best_device())
        self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.enable_padding(pad_id=self._model.config.pad_token_id)
        self._worker = Worker()

    async def run(self, inputs: Sequence[str | tuple[str, str]], pick: Callable[[Any], Any]) -> Floats:
        """What `pick` takes from the model's output, for each input."""
        import torch

        def batch(numbers: Sequence[int]) -> Any:
            self._worker.checkpoint()
            encoded = self._tokenizer.encode_batch([inputs[number] for number in numbers])
            ids, mask = torch.tensor([[e.ids for e in encoded], [e.attention_mask for e in encoded]])
            device = self._model.device
            return pick(self._model(ids.to(device), attention_mask=mask.to(device))).float().cpu().numpy()

        order = sorted(range(len(inputs)), key=lambda n: len("".join(inputs[n])))  # so little is padding
        batches = [order[first : first + _BATCH] for first in range(0, len(order), _BATCH)]
        results: Floats = await self._worker.run(lambda: np.concatenate([batch(some) for some in batches]))
        return results[np.argsort(order)]


class Sentences:
    def __init__(self, embedding: "Weights", ranking: "Weights") -> None:
        self.revision = embedding.revision
        self._embedder = _Encoder(embedding, "AutoModel")
        self._ranker = _Encoder(ranking, "AutoModelForSequenceClassification")

    async def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, for queries and passages alike."""
        vectors = await self._embedder.run(texts, lambda output: output.last_hidden_state[:, 0])
        unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    async def relevance(self, query: str, passages: Sequence[str]) -> Floats:
        """Log odds that each passage answers the query, as it would be in a web search."""
        return await self._ranker.run(
            [(query, text) for text in passages], lambda output: output.logits[:, 0]
        )


def open_sentences() -> Sentences:
    """It stays loaded."""
    with _loading:
        return _load()


@cache
def _load() -> Sentences:
    from longlook.models.embedded.hub import fetch

    return Sentences(fetch(SENTENCE_MODEL), fetch(RANKING_MODEL))
