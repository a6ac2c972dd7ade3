"""A batch's pictures as a model takes them. A group shares its glance, so each picture is prepared once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from longlook.models import Picture, user
from longlook.models.embedded import chat

_KEPT_BYTES = 2**30


class Pixels:
    def __init__(self, processor: Any) -> None:
        self._processor = processor
        sample = chat.encode(processor, [user(Picture(Image.new("RGB", (448, 448))))])
        self._marks = [name for name in sample if name.endswith("token_type_ids")]
        self._names = sample.keys() - {"input_ids", "attention_mask", *self._marks}
        size = sum(sample[name].nbytes for name in self._names)
        self._prepared = lru_cache(maxsize=_KEPT_BYTES // size)(self._prepare)

    def __call__(self, images: Sequence[Sequence[Image.Image]], ids: Tensor) -> dict[str, Tensor]:
        """`images` has a list for each row of `ids`. Models hand them out in the order of their tokens."""
        each = [self._prepared(image.size, image.tobytes()) for row in images for image in row]
        if not each:
            return {}
        joined = {name: torch.cat([one[name] for one in each]).to(ids.device) for name in self._names}
        return joined | dict.fromkeys(self._marks, (ids == self._processor.image_token_id).long())

    def _prepare(self, size: tuple[int, int], content: bytes) -> Any:
        return self._processor.image_processor([Image.frombytes("RGB", size, content)], return_tensors="pt")
