"""Fine-tuning on whole episodes, with the loss on the assistant's turns alone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import concatenate_datasets
from peft import LoraConfig
from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from longlook.evaluation.folders import digest
from longlook.models.embedded.hub import Weights
from longlook.strategies.zoomer.settings import Settings
from longlook.strategies.zoomer.wire import frame_size
from longlook.training.episodes import data
from longlook.training.episodes.sharegpt import read_episodes
from longlook.training.learning.fitting import Quiet, arguments, fit
from longlook.training.learning.pixels import Pixels
from longlook.training.learning.tokens import Template
from longlook.training.recipe import Recipe

IGNORED = -100


class _Trainer(Quiet, SFTTrainer):
    pass


def sft_arguments(recipe: Recipe, out: Path) -> SFTConfig:
    return arguments(SFTConfig, recipe.sft, out, recipe.seed, max_length=None)


def train_on_episodes(sources: Sequence[Path], weights: Weights, out: Path, recipe: Recipe) -> Path:
    args = sft_arguments(recipe, out)
    dataset = concatenate_datasets([read_episodes(source) for source in sources])

    def build(loaded: Any, template: Template, adapters: LoraConfig | None) -> _Trainer:
        return _Trainer(
            loaded,
            args,
            partial(collate, template, Pixels(template.processor), recipe.zoomer),
            dataset,
            processing_class=template.processor,
            peft_config=adapters,
        )

    facts = {"stage": "sft", "episodes": digest([digest(messages) for messages in dataset["messages"]])}
    return fit(build, weights, args, recipe.sft, recipe, facts)


def collate(
    template: Template, pixels: Pixels, settings: Settings, rows: Sequence[data.Record]
) -> dict[str, Tensor]:
    rows = [row | {"images": [_within(settings, image) for image in row["images"]]} for row in rows]
    episodes = [template.whole(data.to_messages(row)) for row in rows]
    padding = template.processor.tokenizer.pad_token_id
    ids = pad_sequence([torch.tensor(tokens) for tokens, _ in episodes], True, padding)
    attended, labels = torch.zeros_like(ids), torch.full_like(ids, IGNORED)
    for row, (tokens, replies) in enumerate(episodes):
        attended[row, : len(tokens)] = 1
        for reply in replies:
            labels[row, reply] = ids[row, reply]
    pictures = pixels([row["images"] for row in rows], ids)
    return {"input_ids": ids, "attention_mask": attended, "labels": labels} | pictures


def _within(settings: Settings, image: Image) -> Image:
    """Records from elsewhere may hold frames at their full size."""
    if image.width * image.height <= settings.max_pixels:
        return image
    size = frame_size(image.size, settings.min_pixels, settings.max_pixels, settings.patch)
    return image.resize(size, Resampling.LANCZOS)
