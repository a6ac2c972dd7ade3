"""A stage's folder, which one run writes at a time, and a later run goes on with."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from longlook.cache import replacing
from longlook.errors import InputError
from longlook.evaluation.questions.item import reading
from longlook.strategies.zoomer.defaults import prompts_of, rules_of
from longlook.strategies.zoomer.settings import Settings

_FORMAT = 1
_CONFIG = "config.json"
_ELSEWHERE = "Give another --out."


@contextmanager
def claim(folder: Path, facts: dict[str, Any]) -> Iterator[None]:
    """`facts` are all that the folder's work depends on. It is refused if it was begun under others."""
    header = folder / "training.json"
    if not header.exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise InputError(
            f"{folder} holds files that are not from this stage, and could be lost. {_ELSEWHERE}"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is training in {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. {_ELSEWHERE}") from None
    with lock:
        now = json.loads(json.dumps({"format": _FORMAT} | facts, default=str))
        with reading(str(header), _ELSEWHERE):
            then = json.loads(header.read_bytes()) if header.exists() else now
            changed = [name for name in then | now if then.get(name) != now.get(name)]
        if changed:
            name = changed[0]
            raise InputError(
                f"{folder} was begun with {name} = {then.get(name)}, and now it is {now.get(name)}. "
                f"{_ELSEWHERE}"
            )
        with replacing(header) as partial:
            partial.write_text(json.dumps(now, indent=1))
        yield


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


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def facts_of(settings: Settings) -> dict[str, Any]:
    rules = rules_of(settings) | {"prompts": digest(prompts_of(settings))}
    return {f"zoomer.{name}": value for name, value in rules.items()}
