"""Whisper's decoder, a token at a time over many windows.

Unlike `generate`, it tells where in the sound each token was heard at no extra cost, stops paying for a
window once that has ended, and can listen to part of a window.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


class Decoder:
    def __init__(self, model: Any, sound: Tensor) -> None:
        """`sound` is the encoder's output, with a row for each window."""
        self._decoder, self._vocabulary = model.model.decoder, model.proj_out
        self._heads = model.config.decoder_attention_heads
        layers = self._decoder.layers
        self._sound = [self._memory(layer.encoder_attn, sound) for layer in layers]
        self._past = [[half[:, :, :0] for half in memory] for memory in self._sound]
        self._aligned: dict[int, list[int]] = defaultdict(list)
        later = [
            (depth, head) for depth in range(len(layers) // 2, len(layers)) for head in range(self._heads)
        ]
        for depth, head in getattr(model.generation_config, "alignment_heads", None) or later:
            self._aligned[depth].append(head)

    def first(self, token: int, audible: Tensor) -> Tensor:
        """The logits after an opening token, once for each mask in `audible` (window, mask, moment)."""
        state = self._decoder.embed_tokens.weight[token] + self._decoder.embed_positions.weight[0]
        state = state.expand(*audible.shape[:2], -1)
        for layer, sound in zip(self._decoder.layers, self._sound, strict=True):
            alone = layer.self_attn.v_proj(layer.self_attn_layer_norm(state))  # it attends only to itself
            state, _ = self._listen(layer, state + layer.self_attn.out_proj(alone), sound, audible)
        return self._logits(state)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The next token's logits, and how much each moment was attended to for it."""
        done, count = self._past[0][0].shape[2], tokens.shape[1]
        state = self._decoder.embed_tokens(tokens) + self._decoder.embed_positions.weight[done : done + count]
        focus = []
        for depth, (layer, past) in enumerate(zip(self._decoder.layers, self._past, strict=True)):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(state)
            past[:] = [torch.cat(pair, 2) for pair in zip(past, self._memory(attention, normed), strict=True)]
            query = self._split(attention.q_proj(normed))
            read = scaled_dot_product_attention(query, past[0], past[1], is_causal=count > 1)
            state = state + attention.out_proj(read.transpose(1, 2).flatten(2))
            state, weights = self._listen(layer, state, self._sound[depth])
            if depth in self._aligned:
                focus.append(weights[:, self._aligned[depth], -1])
        return self._logits(state[:, -1]), torch.cat(focus, 1).float().mean(1)

    def keep(self, rows: Sequence[int]) -> list[int]:
        """Go on with only these rows. Returns their new order, which moves as few of them as it can."""
        spare = iter(row for row in rows if row >= len(rows))
        order = [row if row in rows else next(spare) for row in range(len(rows))]
        for memory in (*self._sound, *self._past):
            for half in memory:
                for place, row in enumerate(order):
                    if place != row:
                        half[place] = half[row]
            memory[:] = [half[: len(order)] for half in memory]
        return order

    def _listen(
        self, layer: Any, state: Tensor, sound: list[Tensor], audible: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The rest of a layer, after self-attention. Also gives its attention to the sound."""
        attention, (keys, values) = layer.encoder_attn, sound
        query = self._split(attention.q_proj(layer.encoder_attn_layer_norm(state)) * attention.scaling)
        scores = query @ keys.mT
        weights = (scores if audible is None else scores.where(audible[:, None], -torch.inf)).softmax(-1)
        state = state + attention.out_proj((weights @ values).transpose(1, 2).flatten(2))
        return state + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state)))), weights

    def _logits(self, state: Tensor) -> Tensor:
        logits: Tensor = self._vocabulary(self._decoder.layer_norm(state))
        return logits.float()

    def _memory(self, attention: Any, states: Tensor) -> list[Tensor]:
        return [self._split(project(states)).contiguous() for project in (attention.k_proj, attention.v_proj)]

    def _split(self, states: Tensor) -> Tensor:
        return states.reshape(*states.shape[:-1], self._heads, -1).transpose(1, 2)
