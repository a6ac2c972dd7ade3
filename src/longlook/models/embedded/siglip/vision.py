"""SigLIP2's vision tower, exact or sped up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, normalize, scaled_dot_product_attention

from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.int8 import Int8Linear, has_int8
from longlook.models.embedded.siglip.text import EPSILON, HEADS, LAYERS, weights_file
from longlook.models.embedded.worker import Crew, Worker

Linears = Callable[[str], Callable[[Tensor], Tensor]]

_SIDE, _PATCH = 224, 16
_BATCH = 64
_MERGED = 12  # in each layer, of 196 tokens
_OUTLIERS = [f"encoder.layers.{depth}.mlp.fc2" for depth in range(8, LAYERS)]  # too large for 8 bits


@dataclass
class _Linear:
    weight: Tensor
    bias: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class VisionTower:
    def __init__(self, folder: Path) -> None:
        self._worker, self._crew, self._int8 = Worker(), Crew(), has_int8(best_device())
        self._linear: Linears = cache(self._make_linear)
        self._fast_linear: Linears = cache(self._make_fast_linear)
        self._dtype = torch.float32 if self._int8 else best_dtype()
        with weights_file(folder, "pt") as file:
            self._weights: dict[str, Tensor] = {
                name.removeprefix("vision_model."): file.get_tensor(name).to(best_device(), self._dtype)
                for name in file.offset_keys()
                if name.startswith("vision_model.")
            }

    async def embed(self, images: Sequence[Image.Image], exact: bool) -> NDArray[np.float32]:
        """An accelerator outruns the decoder, so only a CPU takes short cuts."""
        if best_device().type == "cpu":
            return np.concatenate(await self._crew.map(lambda image: self._embed([image], not exact), images))
        batches = [images[first : first + _BATCH] for first in range(0, len(images), _BATCH)]
        return np.concatenate([await self._worker.run(partial(self._embed, some, False)) for some in batches])

    def _embed(self, images: Sequence[Image.Image], fast: bool) -> NDArray[np.float32]:
        linears = self._fast_linear if fast else self._linear
        tokens = self._patches(images)
        sizes = torch.ones_like(tokens[..., :1])  # how many patches each token stands for
        for depth in range(LAYERS):
            layer = f"encoder.layers.{depth}"
            projected = linears(f"{layer}.self_attn")(self._norm(f"{layer}.layer_norm1", tokens))
            query, key, value = projected.chunk(3, dim=-1)
            tokens += linears(f"{layer}.self_attn.out_proj")(_attend(query, key, value, sizes))
            if fast:
                tokens, sizes = _merge(tokens[0], sizes[0], key[0])
            tokens += self._mlp(linears, f"{layer}.mlp", self._norm(f"{layer}.layer_norm2", tokens))
        return self._pool(self._norm("post_layernorm", tokens), sizes).float().cpu().numpy()

    def _patches(self, images: Sequence[Image.Image]) -> Tensor:
        squares = np.array([image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR) for image in images])
        pixels = (
            torch.from_numpy(squares).to(best_device()).unfold(1, _PATCH, _PATCH).unfold(2, _PATCH, _PATCH)
        )
        patches = (pixels.flatten(3).flatten(1, 2) / 127.5 - 1).to(self._dtype)
        places = self._weights["embeddings.position_embedding.weight"]
        return self._linear("embeddings.patch_embedding")(patches) + places

    def _pool(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        weights, biases = (self._weights[f"head.attention.in_proj_{kind}"] for kind in ("weight", "bias"))
        inputs = self._weights["head.probe"].expand(len(tokens), -1, -1), tokens, tokens
        query, key, value = map(linear, inputs, weights.chunk(3), biases.chunk(3))
        pooled = self._linear("head.attention.out_proj")(_attend(query, key, value, sizes))[:, 0]
        return pooled + self._mlp(self._linear, "head.mlp", self._norm("head.layernorm", pooled))

    def _mlp(self, linears: Linears, name: str, x: Tensor) -> Tensor:
        # The model states the tanh approximation, which differs by 0.0005 and takes a CPU four times as long.
        return linears(f"{name}.fc2")(gelu(linears(f"{name}.fc1")(x)))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return layer_norm(
            x, x.shape[-1:], self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], EPSILON
        )

    def _make_linear(self, name: str) -> _Linear:
        """`self_attn` itself gives queries, keys and values at once."""
        if name.endswith("self_attn"):
            parts = [self._make_linear(f"{name}.{part}_proj") for part in "qkv"]
            return _Linear(
                torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
            )
        return _Linear(self._weights[f"{name}.weight"].flatten(1), self._weights[f"{name}.bias"])

    def _make_fast_linear(self, name: str) -> Callable[[Tensor], Tensor]:
        layer = self._make_linear(name)
        return Int8Linear(layer).forward if self._int8 and name not in _OUTLIERS else layer


def _attend(query: Tensor, key: Tensor, value: Tensor, sizes: Tensor) -> Tensor:
    """Attention in which a merged token weighs as much as its patches did."""
    query, key, value = (x.unflatten(-1, (HEADS, -1)).transpose(1, 2) for x in (query, key, value))
    attended = scaled_dot_product_attention(query, key, value, attn_mask=sizes.log().mT[:, None])
    return attended.transpose(1, 2).flatten(2)


def _merge(tokens: Tensor, sizes: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Average into the odd tokens those even ones that have the closest match among them (ToMe)."""
    keys = normalize(keys, dim=-1)
    likeness, match = (keys[::2] @ keys[1::2].T).max(dim=-1)
    order = likeness.argsort(descending=True)
    merged, kept = order[:_MERGED], order[_MERGED:]
    sums = torch.cat([tokens.float() * sizes, sizes], dim=-1)
    even, odd = sums[::2], sums[1::2]
    sums = torch.cat([even[kept], odd.index_add(0, match[merged], even[merged])])[None]
    return (sums[..., :-1] / sums[..., -1:]).to(tokens.dtype), sums[..., -1:].to(tokens.dtype)
