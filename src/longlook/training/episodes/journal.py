"""A file for each question played, so that none is paid for twice, and the dataset that they make."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets

from longlook import events
from longlook.background import together, wait_for
from longlook.cache import replacing
from longlook.errors import InputError, LonglookError
from longlook.evaluation import Item
from longlook.evaluation.folders import digest
from longlook.evaluation.questions.rows import reading
from longlook.models import ModelError, Picture, Spend
from longlook.run import OutOfBudget
from longlook.strategies.zoomer.defaults import carry
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.settings import Settings
from longlook.training.episodes import data
from longlook.training.episodes.experts import Player
from longlook.training.reward import Score

_FAILURES_IN_A_ROW = 5
Attempt = tuple[Score, Episode | None]
"""How the first player did on a question, and the episode to keep, if there is one."""


@dataclass(frozen=True)
class Tally:
    """All that the folder holds, except that `spent` and `unplayable` are this run's alone."""

    questions: int
    played: int
    right: int
    well_formed: int
    """These two count the expert's episodes for `collect`, and the student's for `reflect`."""
    kept: int
    spent: Spend
    unplayable: int
    """Those whose own input is at fault, such as a video that cannot be read."""


class Journal:
    def __init__(self, folder: Path, source: str) -> None:
        self._folder, self._source = folder, source
        for name in ("episodes", "pictures"):
            (folder / name).mkdir(exist_ok=True)

    def fill(
        self, items: Sequence[Item], attempt: Callable[[Item], Awaitable[Attempt]], payer: Player
    ) -> Tally:
        """Plays those of `items` that have no file yet."""
        untried, failed_before = self._left_to_play(items)
        played_any = len(untried) + len(failed_before) < len(items)
        in_a_row: list[LonglookError] = []
        unplayable = 0

        async def lane() -> None:
            nonlocal played_any, unplayable
            while (waiting := untried or failed_before) and len(in_a_row) < _FAILURES_IN_A_ROW:
                item = waiting.popleft()
                try:
                    await asyncio.to_thread(self._add, item, *await attempt(item))
                    played_any = True
                    in_a_row.clear()
                except (InputError, ModelError) as error:
                    events.notice(f"Question {item.id} is left for the next run. {error}")
                    unplayable += isinstance(error, InputError)
                    # Bad input is one question's own fault only once another has been played.
                    if isinstance(error, ModelError) or not played_any:
                        in_a_row.append(error)
                except OutOfBudget as limit:
                    untried.clear()
                    failed_before.clear()
                    events.notice(f"Stopped at --max-{limit}. Run the command again to spend as much more.")
                events.progress(
                    "Playing episodes", len(items) - len(untried) - len(failed_before), len(items)
                )

        wait_for(together(*(lane() for _ in range(payer.concurrency))))
        if in_a_row and (untried or not played_any):
            raise in_a_row[-1]
        notes = [self._read(file) for file in map(self._file, items) if file.exists()]
        right, well_formed, kept = (
            sum(bool(note[name]) for note in notes) for name in ("right", "well_formed", "record")
        )
        return Tally(len(items), len(notes), right, well_formed, kept, payer.spent, unplayable)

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

    def _left_to_play(self, items: Sequence[Item]) -> tuple[deque[Item], deque[Item]]:
        """Those after the last one played, and the gaps before it, which may well fail again."""
        played = [self._file(item).exists() for item in items]
        reached = max((number for number, done in enumerate(played, 1) if done), default=0)
        gaps = (item for item, done in zip(items[:reached], played, strict=False) if not done)
        return deque(items[reached:]), deque(gaps)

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
