"""Cold-start data: an expert's own episodes, and its corrections of a student's."""

import asyncio
import random
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from longlook.errors import InputError
from longlook.evaluation import Item
from longlook.models import Model
from longlook.strategies.zoomer.defaults import carried_by
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.training.episodes.experts import ModelPlayer, Player, ScriptedPlayer
from longlook.training.episodes.journal import Attempt, Journal, Tally
from longlook.training.episodes.sharegpt import read_episodes
from longlook.training.folders import claim, facts_of
from longlook.training.questions import begin
from longlook.training.recipe import SCRIPTED, Collecting, Recipe
from longlook.training.reward import score, zooms_well


def collect(items: Sequence[Item], out: Path, recipe: Recipe, expert: Model | None = None) -> Tally:
    """Keeps the expert's episodes that are right and well-formed. `expert` replaces the recipe's."""
    settings = recipe.zoomer
    facts = {"stage": "collect", "expert": expert.name if expert else recipe.expert}
    with claim(out, facts | facts_of(settings)):
        player, judge = _expert(items, recipe, recipe.collect, settings, expert), recipe.open_judge()

        async def attempt(item: Item) -> Attempt:
            episode = await _finish(await asyncio.to_thread(begin, item, settings), item, player)
            marks = await score(episode, item, judge)
            return marks, episode if marks.right and marks.well_formed else None

        journal = Journal(out, "exemplar")
        tally = journal.fill(_shuffled(items, recipe.seed)[: recipe.collect.limit], attempt, player)
        journal.publish(settings)
    return tally


def reflect(
    items: Sequence[Item],
    student: str | Model,
    exemplars: Path,
    out: Path,
    recipe: Recipe,
    expert: Model | None = None,
) -> Tally:
    """The expert takes over the student's wrong episodes. Those that it mends are mixed with `exemplars`."""
    earlier, settings = read_episodes(exemplars), recipe.zoomer.model_copy(update=carried_by(exemplars))
    if settings.zooms < 2:
        raise InputError("Reflection corrects one zoom with another. Collect with zoomer.zooms of 2 or more.")
    facts = {"stage": "reflect", "student": student if isinstance(student, str) else student.name}
    with claim(out, facts | {"expert": expert.name if expert else recipe.expert} | facts_of(settings)):
        player, judge = _expert(items, recipe, recipe.reflect, settings, expert), recipe.open_judge()
        model = recipe.open_model(student) if isinstance(student, str) else student
        learner = ModelPlayer(model, settings.model_copy(update={"temperature": recipe.reflect.temperature}))

        async def attempt(item: Item) -> Attempt:
            failed = await _finish(await asyncio.to_thread(begin, item, settings), item, learner)
            marks = await score(failed, item, judge)
            # The expert needs a zoom left to correct with, and a malformed turn could not be kept.
            inherited = len(list(takewhile(zooms_well, failed.turns[: settings.zooms - 1])))
            if marks.right is not False or not inherited:
                return marks, None
            mended = await _finish(failed.rewound(inherited), item, player)
            again = await score(mended, item, judge)
            return marks, mended if again.right and again.well_formed else None

        journal = Journal(out, "reflection")
        # From the other end, since a student seldom fails on the questions that it was shown.
        tally = journal.fill(_shuffled(items, recipe.seed)[::-1][: recipe.reflect.limit], attempt, player)
        journal.publish(settings, earlier)
    return tally


def _expert(
    items: Sequence[Item], recipe: Recipe, stage: Collecting, settings: Settings, model: Model | None
) -> Player:
    if model is None and recipe.expert == SCRIPTED:
        return ScriptedPlayer(items, settings)
    warm = settings.model_copy(update={"temperature": stage.temperature})
    return ModelPlayer(model or recipe.open_model(recipe.expert), warm, stage.max_tokens, stage.max_cost)


def _shuffled(items: Sequence[Item], seed: int) -> list[Item]:
    return random.Random(seed).sample(items, len(items))


async def _finish(episode: Episode, item: Item, player: Player) -> Episode:
    inherited = len(episode.turns)
    while not episode.over:
        await asyncio.to_thread(episode.step, await player.reply(episode, item, inherited))
    return episode
