"""SigLIP2's vision tower, exact or sped up."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from torch.nn.functional import linear

from longlook.models.embedded.device import best_device
from longlook.models.embedded.layers import Floats
from longlook.models.embedded.vit import Vit, attend
from longlook.models.embedded.worker import Crew, Worker

_SIDE = 224
_BATCH = 64
_MERGES = [16] * 8 + [12, 0, 0, 0]  # of 196 tokens. The last layers have too few left to spare any


class VisionTower:
    def __init__(self, folder: Path) -> None:
        self._worker, self._crew = Worker(), Crew()
        self._vit = Vit(folder, "vision_model.", outliers=[10])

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
        weights, biases = (vit.weights[f"head.attention.in_proj_{kind}"] for kind in ("weight", "bias"))
        inputs = vit.weights["head.probe"].expand(len(images), -1, -1), seen.tokens, seen.tokens
        query, key, value = map(linear, inputs, weights.chunk(3), biases.chunk(3))
        pooled = vit.linear("head.attention.out_proj")(attend(query, key, value, seen.sizes))[:, 0]
        pooled += vit.mlp("head.mlp", vit.norm("head.layernorm", pooled), vit.linear)
        return pooled.float().cpu().numpy()
