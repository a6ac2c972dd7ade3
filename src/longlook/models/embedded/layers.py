"""The layers of a text encoder, in NumPy. Importing torch would take longer than a whole search."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longlook.errors import LonglookError

Floats = NDArray[np.float32]

_HEADS = 12  # in all three encoders
_STORED = {"F32": "<f4", "BF16": "<u2"}


class Layers:
    """Those of one model, by name. Its file is mapped, since the safetensors library would copy from it."""

    def __init__(self, folder: Path, prefix: str, epsilon: float) -> None:
        """`prefix` is left off the names that have it."""
        self._epsilon = epsilon
        try:
            file = np.asarray(np.memmap(folder / "model.safetensors", mode="r"))
            end = 8 + int.from_bytes(file[:8].tobytes(), "little")
            self._stored = {
                name.removeprefix(prefix): file[end:][slice(*about["data_offsets"])]
                .view(_STORED[about["dtype"]])
                .reshape(about["shape"])
                for name, about in json.loads(file[8:end].tobytes()).items()
                if about.get("dtype") in _STORED
            }
        except ValueError as error:
            raise damaged(folder, error) from error
        self.weight = cache(lambda name: _floats(self._stored[name]))

    def rows(self, name: str, numbers: Any) -> Floats:
        """Of a table, which is most of the file."""
        return _floats(self._stored[f"{name}.weight"][numbers])

    def linear(self, name: str, x: Floats) -> Floats:
        rows = x.reshape(-1, x.shape[-1]) @ self.weight(f"{name}.weight").T  # one product, not one a text
        rows += self.weight(f"{name}.bias")
        return rows.reshape(*x.shape[:-1], -1)

    def norm(self, name: str, x: Floats) -> Floats:
        x = np.asarray(x - x.mean(-1, keepdims=True))
        x /= np.sqrt(np.vecdot(x, x)[..., None] / x.shape[-1] + self._epsilon)
        x *= self.weight(f"{name}.weight")
        x += self.weight(f"{name}.bias")
        return x

    def attend(self, names: list[str], tokens: Floats, padding: NDArray[np.bool_] | None = None) -> Floats:
        """`names` are the layers for queries, keys and values. `tokens` has a row for each text."""
        query, key, value = (
            self.linear(name, tokens).reshape(*tokens.shape[:2], _HEADS, -1).swapaxes(1, 2) for name in names
        )
        logits = query / math.sqrt(query.shape[-1]) @ key.mT
        if padding is not None:
            np.copyto(logits, -np.inf, where=padding[:, None, None])
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        attended: Floats = odds @ value / odds.sum(-1, keepdims=True)
        return attended.swapaxes(1, 2).reshape(tokens.shape)


def gelu(x: Floats) -> Floats:
    """In its tanh form, and mostly in place, since new arrays of this size cost more than the arithmetic."""
    y = x * x
    y *= 0.044715 * math.sqrt(2 / math.pi)
    y += math.sqrt(2 / math.pi)
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y /= 2
    return y


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def damaged(folder: Path, cause: Exception) -> LonglookError:
    """The error for a downloaded model whose files cannot be read."""
    return LonglookError(f"A model is damaged: {cause}. Delete {folder.parents[1]} to download it again.")


def _floats(stored: NDArray[Any]) -> Floats:
    if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return np.require(stored, np.float32, ["ALIGNED"])
