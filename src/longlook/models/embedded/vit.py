"""The ViT-B/16 picture encoder that SigLIP2 and SmolVLM share, exact or sped up for a CPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, normalize, scaled_dot_product_attention

from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.int8 import Int8Linear, has_int8
from longlook.models.embedded.layers import damaged

Linears = Callable[[str], Callable[[Tensor], Tensor]]

_LAYERS, HEADS, _PATCH, _EPSILON = 12, 12, 16, 1e-6
_CACHED_TOKENS = 256  # the hidden values of more would not stay in the processor's cache


def read_weights(folder: Path, prefix: str, dtype: torch.dtype) -> dict[str, Tensor]:
    """Those whose names start with `prefix`, by the rest of their names. A CPU maps them from the file."""
    try:
        with safe_open(folder / "model.safetensors", "pt") as file:
            return {
                name.removeprefix(prefix): file.get_tensor(name).to(best_device(), dtype)
                for name in file.offset_keys()
                if name.startswith(prefix)
            }
    except SafetensorError as error:
        raise damaged(folder, error) from error


@dataclass(frozen=True)
class Encoded:
    tokens: Tensor
    sizes: Tensor
    """How many patches each token stands for."""
    owners: Tensor
    """For each patch, the token that it was merged into."""


@dataclass
class _Linear:
    weight: Tensor
    bias: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Vit:
    def __init__(self, folder: Path, prefix: str, outliers: Sequence[int]) -> None:
        """In the layers at the depths of `outliers`, the MLP's hidden values are too large for 8 bits."""
        self._int8 = has_int8(best_device())
        self._outliers = [f"encoder.layers.{depth}.mlp.fc2" for depth in outliers]
        self.dtype = torch.float32 if self._int8 else best_dtype()
        self.weights = read_weights(folder, prefix, self.dtype)
        self.linear: Linears = cache(self._make_linear)
        self._fast_linear: Linears = cache(self._make_fast_linear)

    def encode(self, squares: Sequence[Image.Image], *, fast: bool, merges: Sequence[int] = ()) -> Encoded:
        """`fast` uses 8 bits where the CPU gains by it. `merges` are the tokens to save in each layer."""
        linears = self._fast_linear if fast else self.linear
        tokens = self._patches(squares)
        sizes, owners = torch.ones_like(tokens[..., :1]), torch.arange(tokens.shape[1])
        for depth in range(_LAYERS):
            layer = f"encoder.layers.{depth}"
            projected = linears(f"{layer}.self_attn")(self.norm(f"{layer}.layer_norm1", tokens))
            query, key, value = projected.chunk(3, dim=-1)
            tokens += linears(f"{layer}.self_attn.out_proj")(_attend(query, key, value, sizes))
            if merges and merges[depth]:
                tokens, sizes, places = _merge(tokens, sizes, key, merges[depth])
                owners = places[owners]
            tokens += self.mlp(f"{layer}.mlp", self.norm(f"{layer}.layer_norm2", tokens), linears)
        return Encoded(self.norm("post_layernorm", tokens), sizes, owners)

    def mlp(self, name: str, x: Tensor, linears: Linears) -> Tensor:
        # The models state the tanh approximation, which differs by 0.0005 and takes a CPU four times as long.
        first, second = linears(f"{name}.fc1"), linears(f"{name}.fc2")
        return torch.cat([second(gelu(first(some))) for some in x.split(_CACHED_TOKENS, dim=-2)], dim=-2)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return layer_norm(x, x.shape[-1:], weight, bias, _EPSILON)

    def _patches(self, squares: Sequence[Image.Image]) -> Tensor:
        pixels = torch.from_numpy(np.array(squares)).to(best_device())
        patches = pixels.unfold(1, _PATCH, _PATCH).unfold(2, _PATCH, _PATCH).flatten(3).flatten(1, 2)
        places = self.weights["embeddings.position_embedding.weight"]
        return self.linear("embeddings.patch_embedding")((patches / 127.5 - 1).to(self.dtype)) + places

    def _make_linear(self, name: str) -> _Linear:
        """`self_attn` itself gives queries, keys and values at once."""
        if name.endswith("self_attn"):
            parts = [self._make_linear(f"{name}.{part}_proj") for part in "qkv"]
            return _Linear(
                torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
            )
        return _Linear(self.weights[f"{name}.weight"].flatten(1), self.weights[f"{name}.bias"])

    def _make_fast_linear(self, name: str) -> Callable[[Tensor], Tensor]:
        layer = self._make_linear(name)
        return Int8Linear(layer).forward if self._int8 and name not in self._outliers else layer


def _attend(query: Tensor, key: Tensor, value: Tensor, sizes: Tensor) -> Tensor:
    """Attention in which a merged token weighs as much as its patches did."""
    query, key, value = (x.unflatten(-1, (HEADS, -1)).transpose(1, 2) for x in (query, key, value))
    attended = scaled_dot_product_attention(query, key, value, attn_mask=sizes.log().mT[:, None])
    return attended.transpose(1, 2).flatten(2)


def _merge(tokens: Tensor, sizes: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Average into one picture's odd tokens those even ones that have the closest match among them (ToMe).

    Also gives each token's new place.
    """
    (keys,) = normalize(keys, dim=-1)
    likeness, match = (keys[::2] @ keys[1::2].T).max(dim=-1)
    order = likeness.argsort(descending=True)
    merged, kept = order[:count], order[count:]
    (sums,) = torch.cat([tokens.float() * sizes, sizes], dim=-1)
    even, odd = sums[::2], sums[1::2]
    sums = torch.cat([even[kept], odd.index_add(0, match[merged], even[merged])])[None]

    places = torch.empty(len(keys), dtype=torch.long)
    places[2 * kept], places[2 * merged] = torch.arange(len(kept)), len(kept) + match[merged]
    places[1::2] = len(kept) + torch.arange(len(odd))
    return (sums[..., :-1] / sums[..., -1:]).to(tokens.dtype), sums[..., -1:].to(tokens.dtype), places
