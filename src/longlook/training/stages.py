"""The two stages that change weights. Each checks all that it can before the slow import of torch."""

from collections.abc import Sequence
from pathlib import Path

from longlook.errors import InputError
from longlook.evaluation import Item
from longlook.models.embedded.hub import Weights, fetch
from longlook.strategies.zoomer.defaults import carried_by
from longlook.training.folders import STAGE, dataset_in, facts_of
from longlook.training.recipe import TINY, Recipe


def sft(sources: Sequence[Path], model: str, out: Path, recipe: Recipe) -> Path:
    """The result plays by the settings that its data was collected with, or else by the recipe's."""
    recipe.sft.check_batch()
    for source in sources:
        if not source.is_file():
            dataset_in(source)
    carried = [recipe.zoomer.model_copy(update=own) for own in map(carried_by, sources) if own]
    settings, *others = carried or [recipe.zoomer]
    if any(facts_of(other) != facts_of(settings) for other in others):
        raise InputError("These episodes were collected with different zoomer settings. Give only one kind.")
    STAGE.check(out)
    weights = find_weights(model)

    from longlook.training.learning.sft import train_on_episodes

    return train_on_episodes(sources, weights, out, recipe.model_copy(update={"zoomer": settings}))


def grpo(items: Sequence[Item], model: str, out: Path, recipe: Recipe) -> Path:
    """It plays by the settings that the model was fine-tuned with, except where the recipe sets its own."""
    recipe.grpo.check_rounds(len(items))
    STAGE.check(out)
    weights = find_weights(model)
    settings = recipe.zoomer.over(carried_by(weights.folder))

    from longlook.training.learning.grpo import train_on_rewards

    return train_on_rewards(items, weights, out, recipe.model_copy(update={"zoomer": settings}))


def find_weights(name: str) -> Weights:
    if name in ("", TINY):
        raise InputError("There is no model to start from. Add --model with a hub name or a folder.")
    return fetch(name.removeprefix("local:"))
