"""What a stage's folder holds, and what it must have been begun with for a run to go on with it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from longlook.errors import InputError
from longlook.evaluation.folders import ELSEWHERE, FolderKind, digest
from longlook.strategies.zoomer.defaults import prompts_of, rules_of
from longlook.strategies.zoomer.settings import Settings

STAGE = FolderKind("training.json", format=1, writes=("[!.]*",))
DATASET = "dataset"
_CONFIG = "config.json"


@contextmanager
def claim(folder: Path, facts: dict[str, Any]) -> Iterator[None]:
    """`facts` are all that the folder's work depends on. Work that was done under others is refused."""
    with STAGE.claim(folder) as then:
        now = json.loads(json.dumps(facts, default=str))
        changed = [name for name in then | now if then.get(name) != now.get(name)]
        if changed and _holds_work(folder):
            name = changed[0]
            raise InputError(
                f"{folder} was begun with {name} = {then.get(name)}, and now it is {now.get(name)}. "
                f"{ELSEWHERE}"
            )
        STAGE.save(folder, now)
        yield


def _holds_work(folder: Path) -> bool:
    """A run that failed at once, on a wrong key or for lack of memory, leaves none."""
    return any(path.is_file() and path.name != STAGE.header for path in folder.rglob("[!.]*"))


def dataset_in(folder: Path) -> Path:
    if not (folder / DATASET).is_dir():
        raise InputError(
            f"{folder} holds no episodes. Give the --out of `longlook train collect` or `reflect`, "
            "or a JSON file in LLaMA-Factory's format."
        )
    return folder / DATASET


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Room to write in, inside a claimed folder. What a killed run left there is cleared."""
    partial = folder / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    try:
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_model(folder: Path) -> bool:
    return (folder / _CONFIG).exists()


def move_model(partial: Path, out: Path) -> None:
    """The config goes last, since it is what makes a folder a model's."""
    for file in sorted(partial.iterdir(), key=lambda file: file.name == _CONFIG):
        if not file.name.startswith(("adapter_", "README", "training_args")):
            file.replace(out / file.name)


def facts_of(settings: Settings) -> dict[str, Any]:
    rules = rules_of(settings) | {"prompts": digest(prompts_of(settings))}
    return {f"zoomer.{name}": value for name, value in rules.items()}
