"""The default model's picture encoder in 8 bits, which takes a third less time on a CPU."""

from typing import Any

import torch

from longlook.models.embedded.defaults import SMALL_MODEL
from longlook.models.embedded.int8 import Int8Linear, has_int8

# `fc2` holds outliers, and stays in floats.
_LINEARS = ["mlp.fc1", *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out"))]


def quicken(model: Any, name: str) -> bool:
    """Whether it did. Other models stay as they are, since the loss was measured on this one alone."""
    if name != SMALL_MODEL or model.dtype != torch.float32 or not has_int8(model.device):
        return False
    for layer in model.model.vision_model.encoder.layers:
        layer.mlp.activation_fn = torch.nn.GELU()  # within 0.0005 of its tanh form, and four times as fast
        for linear in _LINEARS:
            layer.set_submodule(linear, Int8Linear(layer.get_submodule(linear)))
    return True
