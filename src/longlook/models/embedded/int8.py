"""Linear layers in 8-bit integers, which x86 CPUs multiply about twice as fast as floats."""

from typing import Protocol

import torch
from torch import Tensor, nn


def has_int8(device: torch.device) -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and hasattr(torch.ops.onednn, "qlinear_pointwise")


class Affine(Protocol):
    @property
    def weight(self) -> Tensor: ...
    @property
    def bias(self) -> Tensor: ...


class Int8Linear(nn.Module):
    """Each token gets its own scale, so a result does not depend on the rest of its batch."""

    def __init__(self, linear: Affine) -> None:
        super().__init__()
        # 7 bits, because AVX2 adds pairs of products in 16 bits and would clip with 8.
        floats = linear.weight.detach()
        self._scales = torch.maximum(floats.amax(dim=1), -floats.amin(dim=1)).clamp(min=1e-12) / 63
        weight = (floats / self._scales[:, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(torch.from_numpy(weight.numpy().astype("int8")), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._offsets = torch.stack([weight.sum(dim=1) * self._scales, linear.bias.detach()])

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, -2)
        low = rows.amin(dim=1, keepdim=True)
        step = (rows.amax(dim=1, keepdim=True) - low).clamp(min=1e-6) / 255
        scaled = (rows * (1 / step)).add_(0.5 - low / step)
        levels = torch.from_numpy(scaled.numpy().astype("uint8"))  # five times as fast as torch's cast
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels,
            1.0,
            0,
            self._weight,
            self._scales,
            self._zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        result.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], dim=1), self._offsets)
        return result.view(*tokens.shape[:-1], -1)
