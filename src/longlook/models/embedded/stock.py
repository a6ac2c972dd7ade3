"""Any vision-language model that transformers loads."""

import threading
from functools import cached_property
from typing import Any

import llguidance.hf
import torch
from torch import Tensor
from transformers import AutoModelForImageTextToText, BatchFeature, DynamicCache, DynamicLayer
from transformers.utils.generic import ModelOutput

from longlook.models.embedded import chat
from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.engine import Prompt, Writing, Written
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.loading import load
from longlook.models.embedded.reuse import Contents, encoded_once
from longlook.models.messages import Picture

# These encode each picture apart from the others and read it causally, so its work can be reused.
_REUSABLE = ("smolvlm", "idefics3", "qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_5")


class StockEngine:
    def __init__(self, weights: Weights) -> None:
        self._model = load(AutoModelForImageTextToText, weights, dtype=best_dtype(), device_map=best_device())
        self._processor, self._tokenizing = chat.load_processor(weights), threading.Lock()
        self._encoder = f"{weights.revision} {self._model.dtype}"
        self._state: DynamicCache | None = None
        self._read: list[object] = []  # what `_state` holds

        self.parameters: int = self._model.num_parameters()
        self.picture_side = chat.tile_side(self._processor) or 1280
        self.context_tokens = getattr(self._model.config.get_text_config(), "max_position_embeddings", 8192)
        stated = self._model.generation_config.eos_token_id
        ends = [self._processor.tokenizer.eos_token_id, *(stated if isinstance(stated, list) else [stated])]
        self.ends = [end for end in dict.fromkeys(ends) if end is not None]

    @cached_property
    def vocabulary(self) -> llguidance.LLTokenizer:
        tokenizer = self._processor.tokenizer
        size = max(len(tokenizer), self._model.config.get_text_config().vocab_size)
        return llguidance.hf.from_tokenizer(tokenizer, size, self.ends)

    def encode(self, text: str) -> list[int]:
        with self._tokenizing:
            return list(self._processor.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: list[int]) -> str:
        with self._tokenizing:
            return str(self._processor.tokenizer.decode(tokens, skip_special_tokens=True))

    def ids(self, prompt: Prompt) -> list[int]:
        return list(self._inputs(prompt)["input_ids"][0].tolist())

    def write(self, prompt: Prompt, writing: Writing) -> Written:
        inputs = self._inputs(prompt).to(self._model.device, self._model.dtype)
        ids = inputs["input_ids"][0].tolist()
        options = self._options(writing, len(ids))
        if not self._model.config.model_type.startswith(_REUSABLE):
            output = self._model.generate(**inputs, **options)
            return Written(output[0, len(ids) :].tolist(), 0)

        contents = Contents(ids, self._model.config.image_token_id, prompt.pictures)
        state, shared = self._rewind_to(contents)
        new = []
        for _, picture in contents.after(shared):
            writing.checkpoint()
            new.append(encoded_once(picture, self._encoder, self._see))
        output = self._model.generate(
            **{name: value for name, value in inputs.items() if not name.startswith("pixel_")},
            **({"mm_encoder_outputs": {"image": _as_output(new)}} if new else {}),
            cache=state,
            **options,
        )
        written = output[0, len(ids) :].tolist()
        if all(type(layer) is DynamicLayer for layer in state.layers):  # Qwen3.5's others cannot rewind
            self._state, self._read = state, contents.items + written[:-1]
        return Written(written, shared)

    def _inputs(self, prompt: Prompt) -> BatchFeature:
        ending = {"add_generation_prompt": not prompt.begun, "continue_final_message": prompt.begun}
        with self._tokenizing:
            return chat.encode(self._processor, prompt.messages, **ending)

    def _options(self, writing: Writing, length: int) -> dict[str, Any]:
        def guide(ids: Tensor, logits: Tensor) -> Tensor:
            return writing.guide(ids[0, length:].tolist(), logits[0])[None]

        def is_done(ids: Tensor, *_: object, **__: object) -> Tensor:
            writing.checkpoint()
            return torch.tensor([writing.is_done(ids[0, length:].tolist())], device=ids.device)

        return {
            "max_new_tokens": writing.max_tokens,
            "do_sample": writing.temperature > 0,
            **({"temperature": writing.temperature} if writing.temperature else {}),
            "logits_processor": [guide],
            "stopping_criteria": [is_done],
            "eos_token_id": self.ends,
            "pad_token_id": self.ends[0],
            "use_cache": True,
        }

    def _rewind_to(self, contents: Contents) -> tuple[DynamicCache, int]:
        state, self._state = self._state, None  # a call that fails must not leave it half written
        if hasattr(self._model.base_model, "rope_deltas"):
            self._model.base_model.rope_deltas = None  # Qwen remembers the last prompt's positions
        if state is None:
            return DynamicCache(config=self._model.config), 0
        shared = contents.shared_with(self._read)
        state.crop(shared - state.get_seq_length())
        return state, shared

    def _see(self, picture: Picture) -> Tensor:
        """The picture's tokens for the first layer, then for any deeper ones that Qwen3-VL feeds."""
        pixels = self._processor.image_processor([picture.image], return_tensors="pt")
        output = self._model.get_image_features(**pixels.to(self._model.device), return_dict=True)
        layers = [output.pooler_output, *output.get("deepstack_features", [])]
        return torch.stack([layer[0] for layer in layers])


def _as_output(pictures: list[Tensor]) -> ModelOutput:
    first, *deeper = (list(layer) for layer in zip(*pictures, strict=True))
    return ModelOutput(pooler_output=first, deepstack_features=deeper or None)
