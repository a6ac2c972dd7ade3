"""What fine-tuning and GRPO share: the model, TRL's arguments, checkpoints, and the finished folder."""

import json
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig, PeftModel
from pydantic import TypeAdapter, ValidationError
from transformers import AutoModelForImageTextToText, PrinterCallback, Trainer, TrainingArguments
from transformers.integrations.deepspeed import unset_hf_deepspeed_config
from transformers.utils import logging

from longlook import cache, events
from longlook.errors import InputError, LonglookError
from longlook.models.embedded import chat
from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.hub import Weights
from longlook.models.embedded.loading import load
from longlook.settings import first_problem
from longlook.strategies.zoomer.defaults import carry
from longlook.strategies.zoomer.settings import Settings
from longlook.training.folders import claim, facts_of, is_model, move_model, scratch
from longlook.training.learning.curves import Curves
from longlook.training.learning.tokens import Template
from longlook.training.recipe import Fitting, Recipe, leads, processes

Config = TypeVar("Config", bound=TrainingArguments)
_OURS = {"lora", "train_vision", "batch", "device_batch", "updates", "resamples", "use_vllm"}
_NEVER_TEXT = (bool, int, float, bool | None, int | None, float | None)
_MAY_CHANGE = {"save_steps", "save_total_limit", "logging_steps", "report_to", "device_batch"}


class Quiet(Trainer):
    """Goes before a TRL trainer among a class's bases."""

    def _send_telemetry(self) -> None:
        """TRL reports each run to the hub, and nothing may leave the machine."""

    def create_model_card(self, *_: Any, **__: Any) -> None:
        """TRL writes one at every checkpoint, which takes longer than a small model's steps."""


def arguments(kind: type[Config], stage: Fitting, out: Path, seed: int, **own: Any) -> Config:
    given = _typed_for(kind, stage.model_dump(exclude=_OURS))
    gpu = best_device().type == "cuda"
    defaults: dict[str, Any] = {
        "output_dir": str(out / "checkpoints"),
        "per_device_train_batch_size": stage.device_batch,
        "gradient_accumulation_steps": stage.batch // (stage.device_batch * processes()),
        "seed": seed,
        "use_cpu": best_device().type == "cpu",
        "bf16": gpu and best_dtype() == torch.bfloat16,
        "activation_checkpointing": gpu,
        "dataloader_pin_memory": gpu,
        "remove_unused_columns": False,
        "save_total_limit": 2,
        "logging_steps": 1,
        "disable_tqdm": True,
        "report_to": "none",
    }
    try:
        return kind(**defaults | own | given)
    except (ValueError, TypeError) as error:
        raise InputError(f"TRL refuses these settings: {error}") from None


def _typed_for(kind: type[TrainingArguments], given: dict[str, Any]) -> dict[str, Any]:
    """TRL checks no types: it would take the text "False" as true, and fail on "0.95" once training began."""
    types: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    typed = dict(given)
    for name, value in given.items():
        if name not in types:
            raise InputError(f"There is no setting {name!r} here or in TRL's {kind.__name__}. Remove it.")
        if isinstance(value, str) and types[name] in _NEVER_TEXT:
            try:
                typed[name] = TypeAdapter(types[name]).validate_python(value)
            except ValidationError as error:
                raise InputError(f"Bad setting {name}: {first_problem(error)}. Correct it.") from None
    return typed


def fit(
    build: Callable[[Any, Template, LoraConfig | None], Trainer],
    weights: Weights,
    args: TrainingArguments,
    stage: Fitting,
    recipe: Recipe,
    facts: dict[str, Any],
) -> Path:
    """Trains from the last checkpoint, if there is one, and leaves a folder that `ask` can load."""
    out = Path(str(args.output_dir)).parent
    start = [cache.fingerprint(file) for file in sorted(weights.folder.glob("*.safetensors"))]
    facts |= {"weights": start, "seed": recipe.seed, "tile": recipe.tile} | facts_of(recipe.zoomer)
    with claim(out, facts | stage.model_dump(exclude=_MAY_CHANGE)) if leads() else nullcontext():
        args.distributed_state.wait_for_everyone()
        if is_model(out):
            return out
        logging.disable_progress_bar()
        processor = _processor(weights, recipe.tile)
        # Small updates vanish in 16 bits, so weights that are trained keep 32.
        dtype = torch.bfloat16 if stage.lora and args.bf16 else torch.float32
        model = load(AutoModelForImageTextToText, weights, dtype=dtype)
        trainer = build(model, Template(processor), _choose_weights(model, stage))
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(Curves(out, facts["stage"]))
        if (checkpoint := _last_checkpoint(out)) and leads():
            events.notice(f"Going on from {checkpoint}.")
        try:
            trainer.train(resume_from_checkpoint=checkpoint)
        except torch.OutOfMemoryError:
            raise LonglookError("Out of memory. Lower device_batch or zoomer.glance, or set lora.") from None
        with scratch(out) if leads() else nullcontext(out / ".partial") as partial:
            args.distributed_state.wait_for_everyone()
            trainer.save_model(str(partial))  # every process takes part, where the weights are sharded
            if leads():
                _publish(partial, out, weights if stage.lora else None, recipe.zoomer)
        args.distributed_state.wait_for_everyone()
    return out


def _processor(weights: Weights, tile: int | None) -> Any:
    processor = chat.load_processor(weights)
    if tile is None:
        return processor
    if not (side := chat.tile_side(processor)):
        raise InputError(f"{weights.name} has no tile. Remove it, and set zoomer.max_pixels.")
    token = round(side / processor.image_seq_len**0.5)
    if tile % token:
        raise InputError(f"A token of {weights.name} is {token} pixels wide. Make tile a multiple of that.")
    images, processor.image_seq_len = processor.image_processor, (tile // token) ** 2
    images.max_image_size, images.size = {"longest_edge": tile}, type(images.size)(longest_edge=tile)
    return processor


def _choose_weights(model: Any, stage: Fitting) -> LoraConfig | None:
    """Freezes what is not to be trained."""
    trained = model.base_model if stage.train_vision else model.get_decoder()
    model.requires_grad_(False)
    if not stage.lora:
        trained.requires_grad_(True)
        model.get_output_embeddings().requires_grad_(True)
        return None
    layers = {layer for layer in trained.modules() if isinstance(layer, torch.nn.Linear)}
    names = [name for name, layer in model.named_modules() if layer in layers]
    return LoraConfig(r=stage.lora, lora_alpha=2 * stage.lora, target_modules=names)


def _last_checkpoint(out: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint without it was cut short."""
    whole = {}
    for state in out.glob("checkpoints/checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            whole[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    return whole[max(whole)] if whole else None


def _publish(partial: Path, out: Path, base: Weights | None, settings: Settings) -> None:
    """Adapters are merged into their `base`, so that the folder stands alone. Checkpoints keep them."""
    if base:
        unset_hf_deepspeed_config()  # or loading would wait for the other processes, to shard with them
        model = load(AutoModelForImageTextToText, base, dtype=torch.float32)
        PeftModel.from_pretrained(model, partial).merge_and_unload().save_pretrained(partial)
    carry(settings, partial)
    move_model(partial, out)
