"""Any vision-language model of transformers, behind the `Model` interface."""

import threading
from functools import cached_property
from typing import Any

import llguidance.hf
import torch
from torch import Tensor
from transformers import AutoModelForImageTextToText, BatchFeature

from longlook import cache
from longlook.models import textual
from longlook.models.embedded import chat, grammar, reuse
from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.loading import load
from longlook.models.embedded.quick_vision import quicken
from longlook.models.embedded.worker import Worker
from longlook.models.limits import Limits
from longlook.models.messages import Message, Picture, Reply, Request, Spend
from longlook.models.model import ModelError

_SMALL_PARAMETERS = 3e9
_LEAD_IN = "Answer:"  # written for the model, so that its very next token is the choice


class EmbeddedModel:
    priced = True

    def __init__(self, weights: Weights) -> None:
        self._model = load(AutoModelForImageTextToText, weights, dtype=best_dtype(), device_map=best_device())
        self._processor = chat.load_processor(weights)
        self.name = f"local:{weights.name}"
        self.small = self._model.num_parameters() < _SMALL_PARAMETERS

        config, side = self._model.config, chat.tile_side(self._processor) or 1280
        context = getattr(config.get_text_config(), "max_position_embeddings", 8192)
        self.limits = Limits(
            max_pictures=256, picture_side=side, picture_pixels=side**2, context_tokens=context
        )

        self._worker, self._tokenizing = Worker(), threading.Lock()
        reusable = config.model_type.startswith(reuse.FAMILIES)
        revision = weights.revision + " int8" * quicken(self._model, weights.name)
        self._reuse = reuse.Reuse(self._model, revision, self._pixels) if reusable else None
        cache.trim()

    def worst_case(self, request: Request) -> Spend:
        return Spend(self._inputs(request)["input_ids"].shape[1], output_tokens=request.max_tokens)

    async def reply(self, request: Request) -> Reply:
        try:
            return await self._worker.run(lambda: self._reply(request))
        except torch.OutOfMemoryError:
            raise ModelError(
                f"{self.name} ran out of memory. Lower --max-frames or use a smaller model."
            ) from None

    def _reply(self, request: Request) -> Reply:
        inputs = self._inputs(request).to(self._model.device, self._model.dtype)
        length = inputs["input_ids"].shape[1]
        if length + request.max_tokens > self.limits.context_tokens:
            raise ModelError(
                f"The prompt has {length} tokens, and {self.name} holds {self.limits.context_tokens} "
                "with its reply. Lower --max-frames or use a larger model."
            )
        labels = self._first_tokens(request)
        options = self._options(request, length) | (
            {"max_new_tokens": 1, "output_logits": True} if labels else {}
        )
        if self._reuse:
            output, cached = self._reuse.generate(inputs, request.pictures, **options)
        else:
            output, cached = self._model.generate(**inputs, **options), 0
        written = output.sequences[0, length:].tolist()
        spend = Spend(length, cached, len(written))

        if labels:
            odds = output.logits[0][0, labels].float().softmax(dim=0).tolist()
            scores = dict(zip(request.choices, odds, strict=True))
            return Reply(Message("assistant", [max(scores, key=scores.__getitem__)]), spend, scores=scores)
        text = (("" if request.choices else request.prefill) + self._decode(written)).lstrip()
        stops = [text.find(stop) + len(stop) for stop in request.stop if stop in text]
        message = Message("assistant", [text[: min(stops, default=None)].rstrip()])
        message = textual.with_calls(message) if request.tools else message
        return Reply(message, spend, "finished" if stops or written[-1] in self._ends else "cut_off")

    def _options(self, request: Request, length: int) -> dict[str, Any]:
        def should_stop(ids: Tensor, *_: object, **__: object) -> Tensor:
            self._worker.checkpoint()
            tail = self._decode(ids[0, length:][-32:].tolist()) if request.stop else ""
            return torch.tensor([any(stop in tail for stop in request.stop)], device=ids.device)

        schema = textual.as_text(request).schema
        rules = grammar.json_grammar(schema) if schema else None
        if request.choices and not self._first_tokens(request):
            rules = grammar.choice_grammar(request.choices)
        return {
            "max_new_tokens": request.max_tokens,
            "do_sample": request.temperature > 0,
            **({"temperature": request.temperature} if request.temperature else {}),
            "logits_processor": [grammar.Constraint(self._vocabulary, rules, request.max_tokens)]
            if rules
            else [],
            "stopping_criteria": [should_stop],
            "eos_token_id": self._ends,
            "pad_token_id": self._ends[0],
            "use_cache": True,
            "return_dict_in_generate": True,
        }

    def _first_tokens(self, request: Request) -> list[int]:
        """The token that each choice starts with, if they all differ, so that one step scores them all."""
        with self._tokenizing:
            encode = self._processor.tokenizer.encode
            tokens = [encode(f" {label}", add_special_tokens=False)[0] for label in request.choices]
        return tokens if len(set(tokens)) == len(tokens) else []

    def _inputs(self, request: Request) -> BatchFeature:
        messages = list(textual.as_text(request).messages)
        if prefilled := bool(request.choices or request.prefill):
            messages.append(Message("assistant", [_LEAD_IN if request.choices else request.prefill]))
        with self._tokenizing:
            return chat.encode(
                self._processor,
                messages,
                add_generation_prompt=not prefilled,
                continue_final_message=prefilled,
            )

    def _pixels(self, picture: Picture) -> BatchFeature:
        self._worker.checkpoint()
        pixels: BatchFeature = self._processor.image_processor([picture.image], return_tensors="pt")
        return pixels

    def _decode(self, ids: list[int]) -> str:
        with self._tokenizing:
            return str(self._processor.tokenizer.decode(ids, skip_special_tokens=True))

    @cached_property
    def _ends(self) -> list[int]:
        stated = self._model.generation_config.eos_token_id
        ends = [self._processor.tokenizer.eos_token_id, *(stated if isinstance(stated, list) else [stated])]
        return [end for end in dict.fromkeys(ends) if end is not None]

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        tokenizer = self._processor.tokenizer
        size = max(len(tokenizer), self._model.config.get_text_config().vocab_size)
        return llguidance.hf.from_tokenizer(tokenizer, size, self._ends)
