"""SigLIP2: pictures and descriptions as vectors that are close when they match.

Its two towers are run straight from the weights file, and each loads when it is first used. So a search
by description imports neither torch nor transformers, which would take ten times as long as the search.
"""

import asyncio
import math
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from longlook import cache
from longlook.models.embedded import hub
from longlook.models.embedded.layers import Floats, unit
from longlook.models.embedded.siglip.text import TextTower

if TYPE_CHECKING:
    from longlook.models.embedded.siglip.vision import VisionTower

_EMPTY_QUESTIONS = (
    "What colour is it?",
    "What happens in the scene?",
    "What is shown in the video?",
    "In this part, what is on the left?",
    "What is in the background of the shot?",
    "How many are there?",
    "What is on the table in the clip?",
    "Where is it standing?",
    "In the scene, what colour is the object?",
    "What does it do next?",
    "Which way is it moving in the footage?",
    "What is behind it?",
)
_USUAL_FIT = 0.084  # of a frame to their mean


class Siglip:
    def __init__(self, name: str) -> None:
        self._name, self._weights = name, hub.downloaded(name)
        self._loading_text, self._loading_vision = threading.Lock(), threading.Lock()

    @property
    def revision(self) -> str | None:
        """None until the model is downloaded."""
        return self._weights.revision if self._weights else None

    def download(self) -> Path:
        self._weights = self._weights or hub.fetch(self._name)
        return self._weights.folder

    async def embed_pictures(self, images: Sequence[Image.Image], *, exact: bool = False) -> Floats:
        """Unless `exact`, over twice as fast as the stock model, at a cosine of about 0.97 to its vectors."""

        def load() -> "VisionTower":
            with self._loading_vision:
                return self._vision

        return unit(await (await asyncio.to_thread(load)).embed(images, exact))

    async def embed_texts(self, texts: Sequence[str]) -> Floats:
        def embed() -> Floats:
            with self._loading_text:
                tower = self._text
            return tower.embed(texts)

        return unit(await asyncio.to_thread(embed))

    async def embed_question(self, question: str) -> tuple[Floats, float]:
        """A vector, and what to add to its similarities.

        Vague pictures fit any question a little. Half of a picture's fit to empty questions is taken off.
        """
        (asked,), empty = await self.embed_texts([question]), await self._empty_question()
        return asked - empty / 2, _USUAL_FIT / 2

    async def _empty_question(self) -> Floats:
        path = cache.entry("questions", self.revision, _EMPTY_QUESTIONS) / "mean"
        if not path.exists():
            with cache.replacing(path) as partial:
                partial.write_bytes(
                    (await self.embed_texts(_EMPTY_QUESTIONS)).mean(axis=0).astype("<f4").tobytes()
                )
        return np.frombuffer(path.read_bytes(), "<f4")

    def probability(self, similarity: float) -> float:
        """The model's own estimate that a picture and a text this similar belong together."""
        scale, bias = self._text.calibration
        return 1 / (1 + math.exp(-similarity * scale - bias))

    @cached_property
    def _text(self) -> TextTower:
        return TextTower(self.download())

    @cached_property
    def _vision(self) -> "VisionTower":
        from longlook.models.embedded.siglip.vision import VisionTower

        return VisionTower(self.download())
