"""The best device and number type of this machine."""

from functools import cache

import psutil
import torch


@cache
def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def best_dtype() -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is several times slower than float32."""
    match best_device().type:
        case "cuda":
            return (
                torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
            )
        case "mps":
            return torch.bfloat16
        case _:
            return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def free_accelerator_bytes() -> int:
    match best_device().type:
        case "cuda":
            return torch.cuda.mem_get_info()[0]
        case "mps":
            return min(torch.mps.recommended_max_memory(), psutil.virtual_memory().available)
        case _:
            return 0


def describe_device() -> str:
    names = {"mps": "Apple silicon", "cpu": f"CPU, {torch.get_num_threads()} threads"}
    name = names.get(best_device().type) or torch.cuda.get_device_name()
    return f"{name}, {str(best_dtype()).removeprefix('torch.')}"
