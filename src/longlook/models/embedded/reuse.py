"""Work that one prompt shares with earlier ones: each picture's encoding, and the text's common start."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from transformers import BatchFeature, DynamicCache, DynamicLayer
from transformers.utils.generic import ModelOutput

from longlook import cache
from longlook.models.messages import Picture

_FORMAT = 1
# These encode each picture apart from the others and read it causally, so its work can be reused.
FAMILIES = ("smolvlm", "idefics3", "qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_5")


class Reuse:
    def __init__(self, model: Any, revision: str, prepare: Callable[[Picture], BatchFeature]) -> None:
        self._model, self._revision, self._prepare = model, revision, prepare
        self._state: DynamicCache | None = None
        self._held: list[object] = []  # what `_state` has read: token ids, and digests in pictures' places

    def generate(self, inputs: BatchFeature, pictures: Sequence[Picture], **options: Any) -> tuple[Any, int]:
        """`model.generate`, with the same result. Also gives how many tokens were not read again."""
        ids = inputs["input_ids"][0].tolist()
        spans = _runs_of(self._model.config.image_token_id, ids)
        for span, picture in zip(spans, pictures, strict=True):
            ids[span.start : span.stop] = [picture.digest] * len(span)
        state, shared = self._rewind_to(ids)
        new = [picture for span, picture in zip(spans, pictures, strict=True) if span.start >= shared]
        output = self._model.generate(
            **{name: value for name, value in inputs.items() if not name.startswith("pixel_")},
            **({"mm_encoder_outputs": {"image": self._encode_all(new)}} if new else {}),
            cache=state,
            **options,
        )
        if all(type(layer) is DynamicLayer for layer in state.layers):  # Qwen3.5's others cannot rewind
            self._state, self._held = state, ids + output.sequences[0, len(ids) : -1].tolist()
        return output, shared

    def _rewind_to(self, ids: list[object]) -> tuple[DynamicCache, int]:
        state, self._state = self._state, None  # a call that fails must not leave it half written
        if hasattr(self._model.base_model, "rope_deltas"):
            self._model.base_model.rope_deltas = None  # Qwen remembers the last prompt's positions
        if state is None:
            return DynamicCache(config=self._model.config), 0
        shared = sum(takewhile(bool, map(eq, self._held, ids[:-1])))
        state.crop(shared - state.get_seq_length())
        return state, shared

    def _encode_all(self, pictures: Sequence[Picture]) -> ModelOutput:
        layers = [list(layer) for layer in zip(*map(self._encode, pictures), strict=True)]
        return ModelOutput(pooler_output=layers[0], deepstack_features=layers[1:] or None)

    def _encode(self, picture: Picture) -> Tensor:
        """The picture's tokens for the first layer, then for any deeper ones that Qwen3-VL feeds."""
        model = self._model
        video = picture.frames[0].video.name if picture.frames else None  # so the cache forgets by video
        path = cache.entry("encodings", _FORMAT, self._revision, model.dtype, video) / picture.digest
        try:
            return load(path.read_bytes())["tokens"].to(model.device)
        except (FileNotFoundError, SafetensorError):
            output = model.get_image_features(**self._prepare(picture).to(model.device), return_dict=True)
        layers = [output.pooler_output, *output.get("deepstack_features", [])]
        tokens = torch.stack([layer[0] for layer in layers])
        with cache.replacing(path) as partial:
            partial.write_bytes(save({"tokens": tokens}))
        return tokens


def _runs_of(token: int, ids: list[int]) -> list[range]:
    inside = [False, *(id == token for id in ids), False]
    edges = [place for place in range(len(ids) + 1) if inside[place] != inside[place + 1]]
    return [range(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
