"""Cold-start data: an expert's own episodes, and its corrections of a student's."""

import asyncio
import json
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets

from longlook import events
from longlook.background import together, wait_for
from longlook.cache import replacing
from longlook.errors import InputError, LonglookError
from longlook.evaluation.questions.item import Item, reading
from longlook.models import Model, ModelError, Picture, Spend, open_model, settings_for
from longlook.run import OutOfBudget
from longlook.settings import load_settings
from longlook.strategies.zoomer.defaults import carried_by, carry
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.training.episodes import data
from longlook.training.episodes.experts import ModelPlayer, Player, ScriptedPlayer
from longlook.training.episodes.sharegpt import read_episodes
from longlook.training.folders import claim, digest, facts_of
from longlook.training.questions import begin
from longlook.training.recipe import SCRIPTED, Collecting, Recipe
from longlook.training.reward import Score, score, zooms_well

_FAILURES_IN_A_ROW = 5
Attempt = tuple[Score, Episode | None]
"""How the first player did on a question, and the episode to keep, if there is one."""


@dataclass(frozen=True)
class Tally:
    """All that the folder holds, except that `spent` is this run's alone."""

    questions: int
    played: int
    right: int
    well_formed: int
    """These two count the expert's episodes for `collect`, and the student's for `reflect`."""
    kept: int
    spent: Spend


def collect(items: Sequence[Item], out: Path, recipe: Recipe, expert: Model | None = None) -> Tally:
    """Keeps the expert's episodes that are right and well-formed. `expert` replaces the recipe's."""
    settings = recipe.zoomer
    with claim(
        out, {"stage": "collect", "expert": expert.name if expert else recipe.expert} | facts_of(settings)
    ):
        player, judge = _expert(items, recipe, recipe.collect, settings, expert), open_judge(recipe)

        async def attempt(item: Item) -> Attempt:
            episode = await _finish(await asyncio.to_thread(begin, item, settings), item, player)
            marks = await score(episode, item, judge)
            return marks, episode if marks.right and marks.well_formed else None

        journal = _Journal(out, "exemplar")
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
        player, judge = _expert(items, recipe, recipe.reflect, settings, expert), open_judge(recipe)
        model = _open(student, recipe) if isinstance(student, str) else student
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

        journal = _Journal(out, "reflection")
        # From the other end, since a student seldom fails on the questions that it was shown.
        tally = journal.fill(_shuffled(items, recipe.seed)[::-1][: recipe.reflect.limit], attempt, player)
        journal.publish(settings, earlier)
    return tally


def open_judge(recipe: Recipe) -> Model | None:
    return _open(recipe.judge, recipe) if recipe.judge else None


def _open(name: str, recipe: Recipe) -> Model:
    """A plain name is a folder, or else a model on the expert's server."""
    beside = load_settings(model=recipe.expert, base_url=recipe.base_url) if recipe.base_url else None
    return open_model(settings_for(f"local:{name}" if Path(name).is_dir() else name, beside))


def _expert(
    items: Sequence[Item], recipe: Recipe, stage: Collecting, settings: Settings, model: Model | None
) -> Player:
    if model is None and recipe.expert == SCRIPTED:
        return ScriptedPlayer(items, settings)
    warm = settings.model_copy(update={"temperature": stage.temperature})
    return ModelPlayer(model or _open(recipe.expert, recipe), warm, stage.max_tokens, stage.max_cost)


def _shuffled(items: Sequence[Item], seed: int) -> list[Item]:
    return random.Random(seed).sample(items, len(items))


async def _finish(episode: Episode, item: Item, player: Player) -> Episode:
    inherited = len(episode.turns)
    while not episode.over:
        await asyncio.to_thread(episode.step, await player.reply(episode, item, inherited))
    return episode


class _Journal:
    """A file for each question played, so that none is paid for twice."""

    def __init__(self, folder: Path, source: str) -> None:
        self._folder, self._source = folder, source
        for name in ("episodes", "pictures"):
            (folder / name).mkdir(exist_ok=True)

    def fill(
        self, items: Sequence[Item], attempt: Callable[[Item], Awaitable[Attempt]], payer: Player
    ) -> Tally:
        waiting = [item for item in reversed(items) if not self._file(item).exists()]
        failures: list[LonglookError] = []

        async def lane() -> None:
            while waiting and len(failures) < _FAILURES_IN_A_ROW:
                item = waiting.pop()
                try:
                    await asyncio.to_thread(self._add, item, *await attempt(item))
                    failures.clear()
                except (InputError, ModelError) as error:
                    failures.append(error)
                    events.notice(f"Question {item.id} is left for the next run. {error}")
                except OutOfBudget as limit:
                    waiting.clear()
                    events.notice(f"Stopped at --max-{limit}. Run the command again to spend as much more.")
                events.progress("Playing episodes", len(items) - len(waiting), len(items))

        wait_for(together(*(lane() for _ in range(payer.concurrency))))
        notes = [self._read(file) for file in map(self._file, items) if file.exists()]
        if failures and (waiting or not notes):
            raise failures[-1]
        counts = (sum(bool(note[name]) for note in notes) for name in ("right", "well_formed", "record"))
        right, well_formed, kept = counts
        return Tally(len(items), len(notes), right, well_formed, kept, payer.spent)

    def publish(self, settings: Settings, *others: Dataset) -> None:
        notes = map(self._read, sorted(self._folder.glob("episodes/[!.]*.json")))
        records = [
            record | {"images": [str(self._folder.absolute() / name) for name in record["images"]]}
            for note in notes
            if (record := note["record"])
        ]
        carry(settings, self._folder)
        if records or others:
            data.save(concatenate_datasets([*others, data.from_records(records)]), self._folder)

    def _add(self, item: Item, marks: Score, kept: Episode | None) -> None:
        record = kept and {"id": item.id, "source": self._source} | data.to_record(kept.messages, self._keep)
        with replacing(self._file(item)) as file:
            file.write_text(json.dumps({"id": item.id} | asdict(marks) | {"record": record}))

    def _keep(self, picture: Picture) -> str:
        name = f"pictures/{picture.digest}.jpg"
        with replacing(self._folder / name) as file:
            file.write_bytes(picture.jpeg)
        return name

    def _file(self, item: Item) -> Path:
        key = (item.id, Path(item.video).name, item.question, item.options, item.answer)
        return self._folder / "episodes" / f"{digest(key)}.json"

    def _read(self, file: Path) -> dict[str, Any]:
        with reading(str(file), "Delete it to play its question again."):
            return dict(json.loads(file.read_bytes()))
