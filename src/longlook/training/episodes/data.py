"""Episodes to fine-tune on, as a Hugging Face dataset in the layout that TRL reads."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import datasets
from datasets import Dataset, Features, Image, List, Value

from longlook.models import Message, Picture
from longlook.training.folders import DATASET, dataset_in, scratch

Record = dict[str, Any]
"""`messages`, each a `role` and blocks of `content`, and `images`, one for each block of type `image`."""

_BLOCK = {"type": Value("string"), "text": Value("string")}
FEATURES = Features(
    id=Value("string"),
    source=Value("string"),
    messages=List({"role": Value("string"), "content": List(_BLOCK)}),
    images=List(Image(mode="RGB")),
)
IMAGE: Record = {"type": "image", "text": None}

datasets.disable_progress_bars()


def to_record(messages: Sequence[Message], keep: Callable[[Picture], str]) -> Record:
    """`keep` saves a picture and gives its path."""
    return {
        "messages": [{"role": message.role, "content": _blocks(message)} for message in messages],
        "images": [keep(part) for m in messages for part in m.parts if isinstance(part, Picture)],
    }


def _blocks(message: Message) -> list[Record]:
    parts = [message.text.strip()] if message.role == "assistant" else message.parts  # as `ask` strips it
    return [text(part) if isinstance(part, str) else IMAGE for part in parts]


def to_messages(row: Record) -> list[Message]:
    pictures = map(Picture, row["images"])
    return [
        Message(m["role"], [next(pictures) if b["type"] == "image" else b["text"] for b in m["content"]])
        for m in row["messages"]
    ]


def text(words: str) -> dict[str, str]:
    return {"type": "text", "text": words}


def from_records(records: Iterable[Record]) -> Dataset:
    rows = list(records)
    return Dataset.from_dict({name: [row[name] for row in rows] for name in FEATURES}, FEATURES)


def save(dataset: Dataset, folder: Path) -> None:
    """With the pictures inside it, so that it can be moved or pushed to the hub."""
    with scratch(folder) as partial:
        dataset.save_to_disk(partial)
        shutil.rmtree(folder / DATASET, ignore_errors=True)
        partial.rename(folder / DATASET)


def load(folder: Path) -> Dataset:
    return Dataset.load_from_disk(dataset_in(folder))
