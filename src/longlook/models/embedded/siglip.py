"""SigLIP2: pictures and descriptions as vectors that are close when they match."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize, scaled_dot_product_attention
from transformers import SiglipModel

from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.int8 import Int8Linear, has_int8
from longlook.models.embedded.loading import load
from longlook.models.embedded.worker import Worker

Vectors = NDArray[np.float32]

_MERGED_PER_LAYER = 12  # of 196 tokens, over 12 layers; past this the vectors soon drift
_INT8_MLP_LAYERS = 8  # later ones hold outliers that 8 bits cannot


class Siglip:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._worker = weights, Worker()
        self._int8 = has_int8(best_device())
        dtype = torch.float32 if self._int8 else best_dtype()
        self._model = load(SiglipModel, weights, dtype=dtype, device_map=best_device())
        self.revision = weights.revision

    async def embed_pictures(self, images: Sequence[Image.Image], *, exact: bool = False) -> Vectors:
        """Unless `exact`, over twice as fast as the stock model, at a cosine of about 0.97 to its vectors."""
        batch = 4 if best_device().type == "cpu" else 64  # a CPU is fastest within its cache
        batches = [images[first : first + batch] for first in range(0, len(images), batch)]
        return await self._worker.run(
            lambda: np.concatenate([self._pictures(some, exact) for some in batches])
        )

    async def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return await self._worker.run(lambda: self._texts(texts))

    def probability(self, similarity: float) -> float:
        """The model's own estimate that a picture and a text this similar belong together."""
        logit = similarity * self._model.logit_scale.exp().item() + self._model.logit_bias.item()
        return float(1 / (1 + np.exp(-logit)))

    def _texts(self, texts: Sequence[str]) -> Vectors:
        encoded = self._tokenizer.encode_batch([text.lower() for text in texts])
        ids = torch.tensor([text.ids for text in encoded], device=best_device())
        return _unit(self._model.text_model(ids).pooler_output)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._weights.folder / "tokenizer.json"))
        length = self._model.config.text_config.max_position_embeddings
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length)  # it was trained on padded text alone
        return tokenizer

    @cached_property
    def _fast_tower(self) -> Any:
        stock = self._model.vision_model
        tower = deepcopy(stock, {id(weight): weight for weight in stock.parameters()})  # shares the weights
        for depth, layer in enumerate(tower.encoder.layers if self._int8 else []):
            names = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")] + ["mlp.fc1"]
            for name in names + ["mlp.fc2"] * (depth < _INT8_MLP_LAYERS):
                layer.set_submodule(name, Int8Linear(layer.get_submodule(name)))
        return tower

    def _pictures(self, images: Sequence[Image.Image], exact: bool) -> Vectors:
        self._worker.checkpoint()
        side = self._model.config.vision_config.image_size
        squares = np.array([image.resize((side, side), Image.Resampling.BILINEAR) for image in images])
        pixels = torch.from_numpy(squares).to(best_device()).permute(0, 3, 1, 2) / 127.5 - 1
        return _unit(
            self._model.vision_model(pixels).pooler_output if exact else _merging(self._fast_tower, pixels)
        )


def _merging(tower: Any, pixels: Tensor) -> Tensor:
    """The stock forward pass, except that every layer merges its most alike tokens (ToMe, Bolya et al.)."""
    tokens = tower.embeddings(pixels)
    patches = torch.ones_like(tokens[..., :1])  # how many each token stands for
    for layer in tower.encoder.layers:
        attended, keys = _attend(layer.self_attn, layer.layer_norm1(tokens), patches)
        tokens, patches = _merge(tokens + attended, patches, keys)
        tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
    tokens, head = tower.post_layernorm(tokens), tower.head
    probe = head.probe.expand(len(tokens), -1, -1)
    pooled: Tensor = head.attention(probe, tokens, tokens, key_padding_mask=patches[..., 0].log())[0][:, 0]
    pooled += head.mlp(head.layernorm(pooled))
    return pooled


def _attend(attention: Any, tokens: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
    """Self-attention in which a merged token weighs as much as its patches did. Also gives the keys."""
    projected = [project(tokens) for project in (attention.q_proj, attention.k_proj, attention.v_proj)]
    query, key, value = (x.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2) for x in projected)
    attended = scaled_dot_product_attention(query, key, value, attn_mask=patches.log().mT[:, None])
    return attention.out_proj(attended.transpose(1, 2).flatten(2)), projected[1]


def _merge(tokens: Tensor, patches: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Average into the odd tokens those even ones that have the closest match among them."""
    keys = normalize(keys, dim=-1)
    likeness, match = (keys[:, ::2] @ keys[:, 1::2].mT).max(dim=-1, keepdim=True)
    order = likeness.argsort(dim=1, descending=True)
    merged, kept = order[:, :_MERGED_PER_LAYER], order[:, _MERGED_PER_LAYER:]
    sums = torch.cat([tokens.float() * patches, patches], dim=-1)
    even, odd = sums[:, ::2], sums[:, 1::2]
    targets = match.take_along_dim(merged, dim=1).expand(-1, -1, sums.shape[-1])
    odd = odd.scatter_add(1, targets, even.take_along_dim(merged, dim=1))
    sums = torch.cat([even.take_along_dim(kept, dim=1), odd], dim=1)
    return (sums[..., :-1] / sums[..., -1:]).to(tokens.dtype), sums[..., -1:].to(tokens.dtype)


def _unit(vectors: Tensor) -> Vectors:
    return normalize(vectors.float(), dim=-1).cpu().numpy()
