"""Constrained decoding: the model can only write what a grammar allows, and finishes in time."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from longlook.models.messages import Schema
from longlook.models.model import ModelError

_CLOSING_TOKENS = 96  # kept back to finish the required fields of a reply that rambles


def json_grammar(schema: Schema) -> str:
    # Free whitespace would let a small model pad forever.
    return LLMatcher.grammar_from_json_schema(
        _closed(schema),
        {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True},
    )


def choice_grammar(choices: Sequence[str]) -> str:
    return LLMatcher.grammar_from_lark("start: " + " | ".join(json.dumps(f" {label}") for label in choices))


def _closed(schema: Any) -> Any:
    """Allow no key that the schema does not name, or a small model goes on to recite the schema itself."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    named = schema.get("type") == "object" and "properties" in schema
    return ({"additionalProperties": False} if named else {}) | {k: _closed(v) for k, v in schema.items()}


class Constraint:
    """Guides one reply."""

    def __init__(self, tokenizer: LLTokenizer, grammar: str, max_tokens: int) -> None:
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        if self._matcher.is_error():
            raise ModelError(f"This schema cannot guide decoding: {self._matcher.get_error()}. Simplify it.")
        self._closers = [tokenizer.greedy_tokenize(mark)[0] for mark in '"}],']
        self._free_tokens = max_tokens - min(_CLOSING_TOKENS, max_tokens // 2)

    def __call__(self, written: list[int], logits: Tensor) -> Tensor:
        if written:
            self._matcher.consume_token(written[-1])
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: logits.shape[-1]] > 0
        if len(written) >= self._free_tokens and (closers := [id for id in self._closers if allowed[id]]):
            allowed = np.arange(len(allowed)) == closers[0]
        return logits.masked_fill(torch.from_numpy(~allowed).to(logits.device), -torch.inf)
