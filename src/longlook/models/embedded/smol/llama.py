"""SmolVLM's language model, which is a Llama."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu


class Llama:
    def __init__(self, weights: dict[str, Tensor], head: Tensor, config: dict[str, Any]) -> None:
        self._weights, self._head, self._epsilon = weights, head, config["rms_norm_eps"]
        self._width = width = config["head_dim"]
        self._frequencies = config["rope_theta"] ** -(torch.arange(0, width, 2, device=head.device) / width)
        nothing = head.new_empty(1, config["num_key_value_heads"], 0, width)
        self._memory = [(nothing, nothing)] * config["num_hidden_layers"]  # each layer's keys and values

    def embed(self, ids: list[int]) -> Tensor:
        return self._weights["embed_tokens.weight"][ids]

    def read(self, tokens: Tensor, start: int) -> Tensor:
        """The logits after `tokens`, which follow the first `start` of those read before."""
        places = torch.arange(start + len(tokens), device=tokens.device)
        visible = places[start:, None] >= places
        angles = (places[start:, None] * self._frequencies).repeat(1, 2)
        cos, sin = angles.cos().to(tokens.dtype), angles.sin().to(tokens.dtype)

        def turned(x: Tensor) -> Tensor:
            first, second = x.chunk(2, dim=-1)
            return torch.addcmul(x * cos, torch.cat([-second, first], dim=-1), sin)

        for depth, (keys, values) in enumerate(self._memory):
            layer = f"layers.{depth}"
            normed = self._norm(f"{layer}.input_layernorm", tokens)
            query, key, value = (self._heads(f"{layer}.self_attn.{part}_proj", normed) for part in "qkv")
            keys = torch.cat([keys[:, :, :start], turned(key)], dim=2)
            values = torch.cat([values[:, :, :start], value], dim=2)
            self._memory[depth] = keys, values
            attended = scaled_dot_product_attention(turned(query), keys, values, visible, enable_gqa=True)
            tokens = tokens + self._linear(
                f"{layer}.self_attn.o_proj", attended[0].transpose(0, 1).flatten(1)
            )
            normed = self._norm(f"{layer}.post_attention_layernorm", tokens)
            gate, up = (self._linear(f"{layer}.mlp.{part}_proj", normed) for part in ("gate", "up"))
            tokens += self._linear(f"{layer}.mlp.down_proj", silu(gate, inplace=True).mul_(up))
        return linear(self._norm("norm", tokens[-1]), self._head).float()

    def _heads(self, name: str, x: Tensor) -> Tensor:
        return self._linear(name, x).view(1, len(x), -1, self._width).transpose(1, 2).contiguous()

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return (self._weights[f"{name}.weight"] @ x.T).T  # for few tokens, a CPU is faster this way round

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return rms_norm(x, x.shape[-1:], self._weights[f"{name}.weight"], self._epsilon)
