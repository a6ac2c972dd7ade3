"""A model from nothing: SmolVLM's architecture, small enough for a CPU, with random weights."""

import re
from collections.abc import Iterable
from pathlib import Path

import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers.utils import logging

from longlook.evaluation.folders import digest
from longlook.training.folders import claim, is_model, move_model, scratch

_PAD, _END, _IMAGE = "<pad>", "<end_of_utterance>", "<image>"
_SPECIAL = [_PAD, _END, _IMAGE, "<fake_token_around_image>", "<global-img>"]
_PIECE = r"<frame\d+|_time[\d.]+s>|</?\w+>|\.?\d+|\n"
_TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}<end_of_utterance>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
_SIDE = 8  # pixels; enough for a lamp
_TEXT = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 4096,
    "initializer_range": 0.08,
    "rope_parameters": {"rope_type": "default", "rope_theta": 100.0},  # episodes are this short
}
_VISION = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def tiny_model(texts: Iterable[str], out: Path, seed: int) -> Path:
    """Each tag, number and phrase of `texts` is one token, and each picture is one. Other text is bytes."""
    pieces = sorted({piece for text in texts for piece in re.split(f"({_PIECE})", text) if piece})
    with claim(out, {"stage": "tiny", "seed": seed, "vocabulary": digest(pieces)}), scratch(out) as partial:
        if not is_model(out):
            logging.disable_progress_bar()
            transformers.set_seed(seed)
            _save(_tokenizer(["<system>", "<user>", "<assistant>", *pieces]), partial)
            move_model(partial, out)
    return out


def _tokenizer(pieces: list[str]) -> transformers.PreTrainedTokenizerFast:
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    whole = (as_bytes.pre_tokenize_str(piece)[0][0] for piece in pieces)
    vocabulary = dict.fromkeys([*sorted(as_bytes.alphabet()), *whole])
    backend = Tokenizer(
        models.BPE({piece: id for id, piece in enumerate(vocabulary)}, [], ignore_merges=True)
    )
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(_PIECE), "isolated"), as_bytes]
    )
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(_SPECIAL)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=_END, pad_token=_PAD)


def _save(tokenizer: transformers.PreTrainedTokenizerFast, folder: Path) -> None:
    ids = tokenizer.get_vocab()
    marks = {"bos_token_id": None, "eos_token_id": ids[_END], "pad_token_id": ids[_PAD]}
    config = transformers.AutoConfig.for_model(
        "smolvlm",
        text_config=_TEXT | marks | {"vocab_size": len(ids)},
        vision_config=_VISION | {"image_size": _SIDE, "patch_size": _SIDE // 2},
        scale_factor=2,
        image_token_id=ids[_IMAGE],
        pad_token_id=ids[_PAD],
    )
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    size = {"longest_edge": _SIDE}
    transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(size=size, max_image_size=size, do_image_splitting=False),
        tokenizer,
        transformers.SmolVLMVideoProcessor(),
        image_seq_len=1,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
