"""Multi-turn GRPO. TRL computes the loss and updates the weights, and this gives it the episodes."""

import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from PIL.Image import Image
from torch import Tensor
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from longlook import events
from longlook.background import together, wait_for
from longlook.errors import InputError
from longlook.evaluation.folders import digest
from longlook.evaluation.questions.item import Item
from longlook.models import Model, user
from longlook.models.embedded.hub import Weights
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.wire import ZOOM_END
from longlook.training.learning.fitting import Quiet, arguments, fit
from longlook.training.learning.groups import Group, sample_groups
from longlook.training.learning.pixels import Pixels
from longlook.training.learning.rollout import Rollout, Written, play
from longlook.training.learning.tokens import Template
from longlook.training.questions import begin
from longlook.training.recipe import Recipe
from longlook.training.reward import score


def train_on_rewards(items: Sequence[Item], weights: Weights, out: Path, recipe: Recipe) -> Path:
    args = grpo_arguments(recipe, out)

    def build(loaded: Any, template: Template, adapters: LoraConfig | None) -> ZoomTrainer:
        return ZoomTrainer(loaded, template, args, items, recipe, adapters, recipe.open_judge())

    asked = digest([(item.id, item.question, item.answer) for item in items])
    facts = {"stage": "grpo", "questions": asked, "judge": recipe.judge, "reward": recipe.reward.model_dump()}
    return fit(build, weights, args, recipe.grpo, recipe, facts)


def grpo_arguments(recipe: Recipe, out: Path) -> GRPOConfig:
    stage = recipe.grpo
    vllm = stage.use_vllm
    if vllm is None:
        vllm = torch.cuda.is_available() and bool(find_spec("vllm"))
    if vllm and not find_spec("vllm"):
        raise InputError('grpo.use_vllm needs vLLM. Run `pip install "trl[vllm]"`, or set it to false.')
    return arguments(
        GRPOConfig,
        stage,
        out,
        recipe.seed,
        generation_batch_size=stage.episodes,
        max_completion_length=recipe.zoomer.reply_tokens,
        use_bias_correction_kl=False,
        disable_dropout=True,
        log_multimodal=False,
        use_vllm=vllm,
        vllm_importance_sampling_mode="token_truncate",  # whole episodes are too long to weigh as one
        generation_kwargs={"stop": [ZOOM_END], "include_stop_str_in_output": True} if vllm else None,
    )


def earned(reward: list[float | None], **_: Any) -> list[float | None]:
    """Episodes are marked as they are played, since dynamic sampling must know their rewards."""
    return reward


class ZoomTrainer(Quiet, GRPOTrainer):
    def __init__(
        self,
        model: Any,
        template: Template,
        args: GRPOConfig,
        items: Sequence[Item],
        recipe: Recipe,
        adapters: LoraConfig | None = None,
        judge: Model | None = None,
    ) -> None:
        self._template, self._items, self._recipe, self._judge = template, items, recipe, judge
        self._pixels = Pixels(template.processor)
        self._images: list[list[Image]] = []
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are using `rollout_func`")
            super().__init__(
                model,
                earned,
                args,
                Dataset.from_dict({"prompt": [str(number) for number in range(len(items))]}),
                processing_class=template.processor,
                peft_config=adapters,
                rollout_func=lambda prompts, _: self._roll_out(prompts),
            )

    def _generate(self, prompts: list[str]) -> tuple[Any, ...]:
        """TRL leaves out the pictures of a rollout of one's own, and would score the clips as if unseen."""
        *generated, _ = super()._generate(prompts)
        return *generated, self._images

    def _get_image_inputs(self, images: list[list[Image]], input_ids: Tensor) -> dict[str, Tensor]:
        return self._pixels(images, input_ids)

    def _roll_out(self, prompts: list[str]) -> dict[str, Any]:
        items = [self._items[int(prompt)] for prompt in prompts[:: self.num_generations]]
        spare = random.Random(f"{self.args.seed} {self.state.global_step} {self.args.process_index}")
        kept, played = sample_groups(
            items,
            self._play_groups,
            lambda count: spare.sample(self._items, count),
            self._recipe.grpo.resamples,
            self._anywhere,
        )
        if not played:
            raise InputError("No video of this round can be read. Check the files named above.")
        self._log_played(played, kept)
        # Stand-ins for unreadable videos have equal rewards, and so no advantage.
        kept += [replace(kept[0], rewards=[0.0] * self.num_generations)] * (len(items) - len(kept))
        rollouts = [rollout for group in kept for rollout in group.rollouts]
        self._images = [rollout.images for rollout in rollouts]
        return {
            "prompt_ids": [rollout.prompt for rollout in rollouts],
            "completion_ids": [rollout.completion for rollout in rollouts],
            "env_mask": [rollout.own for rollout in rollouts],
            "logprobs": [rollout.logprobs for rollout in rollouts] if self.use_vllm else None,
            "reward": [reward for group in kept for reward in group.rewards],
        }

    def _play_groups(self, items: Sequence[Item]) -> list[Group]:
        groups = [
            (item, [Rollout(opening.rewound(), self._template) for _ in range(self.num_generations)])
            for item in items
            if (opening := self._begin(item))
        ]
        play([rollout for _, rollouts in groups for rollout in rollouts], self._write, self._anywhere)
        return wait_for(together(*(self._marked(*group) for group in groups)))

    def _begin(self, item: Item) -> Episode | None:
        """One damaged video must not end days of training."""
        try:
            return begin(item, self._recipe.zoomer)
        except InputError as error:
            events.notice(f"Question {item.id} is left out of this round. {error}")
            return None

    async def _marked(self, item: Item, rollouts: Sequence[Rollout]) -> Group:
        scores = await together(*(score(rollout.episode, item, self._judge) for rollout in rollouts))
        judged = all(marks.right is not None for marks in scores)
        return Group(rollouts, scores, [marks.reward(self._recipe.reward) * judged for marks in scores])

    def _write(self, rollouts: Sequence[Rollout]) -> list[Written]:
        generate: Callable[..., Any] = self._generate_single_turn
        if not rollouts:  # sharded weights and vLLM need every process to take part
            generate([self._template.prompt([user("Say yes.")])], None, 1)
            return []
        prompts = [rollout.prompt + rollout.completion for rollout in rollouts]
        ids, logprobs, _ = generate(prompts, [rollout.images for rollout in rollouts], 1)
        return list(map(Written, map(list, ids), logprobs or [None] * len(ids)))

    def _anywhere(self, here: bool) -> bool:
        return bool(self.accelerator.gather(torch.tensor([int(here)], device=self.accelerator.device)).any())

    def _log_played(self, played: Sequence[Group], kept: Sequence[Group]) -> None:
        """Over all that was played. TRL's own `reward` is of the groups kept, which hides progress."""
        for group in played:
            for marks in group.scores:
                self._log_metric("played/reward", marks.reward(self._recipe.reward))
                self._log_metric("played/accuracy", bool(marks.right))
                self._log_metric("played/well_formed", marks.well_formed)
                self._log_metric("played/zooms", marks.zooms)
        self._log_metric("played/groups_replaced", len(played) - len(kept))
