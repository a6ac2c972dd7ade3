"""SigLIP2's vision tower, exact or sped up."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from longlook.models.embedded.device import best_device
from longlook.models.embedded.layers import Floats
from longlook.models.embedded.vit import HEADS, Vit
from longlook.models.embedded.worker import Crew, Worker

_SIDE = 224
_BATCH = 64
_MERGES = [12] * 12  # of 196 tokens, in each layer. Merging faster costs recall


class VisionTower:
    def __init__(self, folder: Path) -> None:
        self._worker, self._crew = Worker(), Crew()
        self._vit = Vit(folder, "vision_model.", outliers=range(8, 12))
        weights = self._vit.weights
        queries, keys, self._values = weights["head.attention.in_proj_weight"].unflatten(0, (3, HEADS, -1))
        query_bias, _, self._value_bias = weights["head.attention.in_proj_bias"].chunk(3)
        query = queries @ weights["head.probe"].flatten() + query_bias.view(HEADS, -1)
        self._probes = (query[:, None] @ keys)[:, 0] / query.shape[1] ** 0.5

    async def embed(self, images: Sequence[Image.Image], exact: bool) -> Floats:
        """An accelerator outruns the decoder, so only a CPU takes short cuts."""
        if best_device().type == "cpu":
            return np.concatenate(await self._crew.map(lambda image: self._embed([image], not exact), images))
        batches = [images[first : first + _BATCH] for first in range(0, len(images), _BATCH)]
        return np.concatenate([await self._worker.run(partial(self._embed, some, False)) for some in batches])

    def _embed(self, images: Sequence[Image.Image], fast: bool) -> Floats:
        vit = self._vit
        squares = [image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR) for image in images]
        seen = vit.encode(squares, fast=fast, merges=_MERGES if fast else ())
        # The head attends with one fixed query, so keys and values need not be worked out token by token.
        shares = (seen.tokens @ self._probes.T + seen.sizes.log()).softmax(dim=1)
        values = torch.einsum("bhi,hoi->bho", shares.mT @ seen.tokens, self._values).flatten(1)
        pooled = vit.linear("head.attention.out_proj")(values + self._value_bias)
        pooled += vit.mlp("head.mlp", vit.norm("head.layernorm", pooled), vit.linear)
        return pooled.float().cpu().numpy()
