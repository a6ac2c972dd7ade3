"""The models used when the user names none."""

SEARCH_MODEL = "google/siglip2-base-patch16-224"
SMALL_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"

# Best first, with the weights' approximate size in bytes at 16 bits.
_ACCELERATED = {
    "Qwen/Qwen3.5-27B": 56e9,
    "Qwen/Qwen3.5-9B": 19.5e9,
    "Qwen/Qwen3.5-4B": 9.5e9,
    "Qwen/Qwen3.5-2B": 4.6e9,
    "Qwen/Qwen3.5-0.8B": 1.8e9,
}


def default_for(free_bytes: int) -> str:
    """The best model that leaves half of an accelerator's free memory for frames and search."""
    return next((name for name, size in _ACCELERATED.items() if size <= free_bytes / 2), SMALL_MODEL)
