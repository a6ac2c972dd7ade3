"""SigLIP2's text tower, in NumPy."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from longlook.errors import LonglookError

Array = NDArray[np.float32]

LAYERS, HEADS, EPSILON = 12, 12, 1e-6
_WORDS = "text_model.embeddings.token_embedding.weight"  # half of the file, of which a text needs a few rows


def weights_file(folder: Path, framework: str) -> Any:
    try:
        return safe_open(folder / "model.safetensors", framework)
    except SafetensorError as error:
        raise LonglookError(
            f"The search model is damaged: {error}. Delete {folder.parents[1]} to download it again."
        ) from error


def tensors(folder: Path, prefix: str) -> dict[str, Array]:
    """The weights whose names start with `prefix`, by the rest of their names."""
    with weights_file(folder, "numpy") as file:
        names = [name for name in file.offset_keys() if name.startswith(prefix) and name != _WORDS]
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}


class TextTower:
    def __init__(self, folder: Path) -> None:
        self._weights = tensors(folder, "text_model.")
        self._words = weights_file(folder, "numpy").get_slice(_WORDS)
        self._places = self._weights["embeddings.position_embedding.weight"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(len(self._places))
        self._tokenizer.enable_padding(length=len(self._places))  # it was trained on padded text alone

    def embed(self, text: str) -> Array:
        ids = self._tokenizer.encode(text.lower()).ids
        tokens = np.concatenate([self._words[id : id + 1] for id in ids]) + self._places
        for layer in (f"encoder.layers.{depth}" for depth in range(LAYERS)):
            tokens += self._attend(f"{layer}.self_attn", self._norm(f"{layer}.layer_norm1", tokens))
            hidden = self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.layer_norm2", tokens))
            tokens += self._linear(f"{layer}.mlp.fc2", _gelu(hidden))
        return self._linear("head", self._norm("final_layer_norm", tokens[-1]))

    def _attend(self, name: str, tokens: Array) -> Array:
        projected = (self._linear(f"{name}.{part}_proj", tokens) for part in "qkv")
        query, key, value = (x.reshape(len(tokens), HEADS, -1).swapaxes(0, 1) for x in projected)
        logits = query @ key.mT / query.shape[-1] ** 0.5
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        attended = odds / odds.sum(-1, keepdims=True) @ value
        return self._linear(f"{name}.out_proj", attended.swapaxes(0, 1).reshape(tokens.shape))

    def _linear(self, name: str, x: Array) -> Array:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: Array) -> Array:
        scaled: Array = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + EPSILON)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: Array) -> Array:
    result: Array = 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x)))
    return result
