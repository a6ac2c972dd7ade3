"""From messages to a model's inputs. Answering and training share it, so both give the same tokens."""

from collections.abc import Sequence
from typing import Any

from transformers import AutoProcessor, BatchFeature

from longlook.errors import InputError
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.loading import load
from longlook.models.messages import Message, Part


def load_processor(weights: Weights) -> Any:
    processor = load(AutoProcessor, weights)
    if not getattr(processor, "chat_template", None):
        raise InputError(f"{weights.name} has no chat template. Name its instruction-tuned version.")
    if side := tile_side(processor):  # left alone, it cuts a picture into 13 or more
        images = processor.image_processor
        images.do_image_splitting, images.size = False, type(images.size)(longest_edge=side)
    return processor


def tile_side(processor: Any) -> int | None:
    """The square that SmolVLM and Idefics3 resize every picture to. Other families have none."""
    tiles = type(processor).__name__.startswith(("SmolVLM", "Idefics3"))
    return int(processor.image_processor.max_image_size["longest_edge"]) if tiles else None


def encode(processor: Any, messages: Sequence[Message], **ending: bool) -> BatchFeature:
    """`ending` is the chat template's `add_generation_prompt` or `continue_final_message`."""
    inputs: BatchFeature = processor.apply_chat_template(
        [{"role": message.role, "content": list(map(_block, message.parts))} for message in messages],
        sanitize_control_tokens=True,  # `<image>` in a question or a subtitle stays text
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs={"padding": False},
        **ending,
        **({"enable_thinking": False} if "enable_thinking" in processor.chat_template else {}),
    )
    return inputs


def _block(part: Part) -> dict[str, object]:
    return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "image": part.image}
