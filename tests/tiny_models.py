"""Real architectures with a few random weights, saved as a model's folder, with no download."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

_SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
_PADS = ["<|image_pad|>", "<|video_pad|>"]
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_TEXT = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 65536,
    "initializer_range": 0.2,  # large enough for pictures and positions to move the output
}
_ROPE = {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [4, 2, 2]}
_VISION = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
_HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "rope_parameters": _ROPE | {"partial_rotary_factor": 1.0},
}
FAMILIES = {
    "qwen2_5_vl": ({}, {"patch_size": 14, "fullatt_block_indexes": [1]}),
    "qwen3_vl": ({"head_dim": 16}, {"patch_size": 16, "deepstack_visual_indexes": [0]}),
    "qwen3_5": ({"head_dim": 16} | _HYBRID, {"patch_size": 16}),
}


def tiny_qwen(folder, family):
    tokenizer = _tokenizer()
    text, vision = FAMILIES[family]
    ids = tokenizer.get_vocab()
    ends = {"bos_token_id": ids["<|endoftext|>"], "eos_token_id": ids["<|im_end|>"]}
    config = transformers.AutoConfig.for_model(
        family,
        text_config=_TEXT | ends | {"vocab_size": len(ids) + 5, "rope_parameters": dict(_ROPE)} | text,
        vision_config=_VISION | vision,
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids["<|video_pad|>"],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)

    older = family == "qwen2_5_vl"
    (transformers.Qwen2_5_VLProcessor if older else transformers.Qwen3VLProcessor)(
        image_processor=transformers.Qwen2VLImageProcessor(patch_size=vision["patch_size"]),
        video_processor=(
            transformers.Qwen2VLVideoProcessor if older else transformers.Qwen3VLVideoProcessor
        )(),
        tokenizer=tokenizer,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
    return folder


def _tokenizer():
    """Single bytes, and a capital letter after a space as one token, as real vocabularies have."""
    merges = [("Ġ", chr(letter)) for letter in range(ord("A"), ord("Z") + 1)]
    pieces = sorted(pre_tokenizers.ByteLevel.alphabet()) + ["".join(pair) for pair in merges]
    backend = Tokenizer(models.BPE({piece: id for id, piece in enumerate(pieces)}, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(_SPECIAL + _PADS)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", pad_token="<|endoftext|>"
    )
