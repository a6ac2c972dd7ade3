"""SigLIP2's text tower."""

import math
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from longlook.models.embedded.layers import Floats, Layers, gelu

_LAYERS = 12
_TOKENS = 64  # it was trained on text padded to this length alone
_PAD, _END = 0, 1


class TextTower:
    def __init__(self, folder: Path) -> None:
        self._layers = layers = Layers(folder, "text_model.", epsilon=1e-6)
        # The same vocabulary takes 25 times as long to load from tokenizer.json.
        self._tokenizer = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
        self.calibration = math.exp(layers.weight("logit_scale")[0]), float(layers.weight("logit_bias")[0])
        """The scale and bias that turn a similarity into log odds."""

    def embed(self, texts: Sequence[str]) -> Floats:
        layers = self._layers
        tokens = layers.rows("embeddings.token_embedding", list(map(self._ids, texts)))
        tokens += layers.weight("embeddings.position_embedding.weight")
        for layer in (f"encoder.layers.{depth}" for depth in range(_LAYERS)):
            projections = [f"{layer}.self_attn.{part}_proj" for part in "qkv"]
            attended = layers.attend(projections, layers.norm(f"{layer}.layer_norm1", tokens))
            tokens += layers.linear(f"{layer}.self_attn.out_proj", attended)
            hidden = layers.linear(f"{layer}.mlp.fc1", layers.norm(f"{layer}.layer_norm2", tokens))
            tokens += layers.linear(f"{layer}.mlp.fc2", gelu(hidden))
        return layers.linear("head", layers.norm("final_layer_norm", tokens[:, -1]))

    def _ids(self, text: str) -> list[int]:
        ids = [*self._tokenizer.encode(text.lower().encode(errors="replace"))[: _TOKENS - 1], _END]
        return ids + [_PAD] * (_TOKENS - len(ids))
