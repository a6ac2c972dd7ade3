"""LLaMA-Factory's ShareGPT records, which the released fine-tuning data is written in too."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

import PIL.Image
from datasets import Dataset, Image, List

from longlook import events
from longlook.cache import replacing
from longlook.errors import InputError
from longlook.evaluation.folders import digest
from longlook.evaluation.questions.rows import Row, json_rows, reading
from longlook.training.episodes import data
from longlook.training.episodes.data import Record
from longlook.training.folders import claim

_MARK = "<image>"
_ROLES = {"human": "user", "observation": "user", "gpt": "assistant", "function_call": "assistant"}
_TAGS = {"role_tag": "role", "content_tag": "content"} | {
    f"{role}_tag": role for role in ("user", "assistant", "system")
}


def read_episodes(path: Path) -> Dataset:
    """From a folder of longlook's, or from a file of records whose pictures' paths are relative to it."""
    dataset = data.from_records(_records(path)) if path.is_file() else data.load(path)
    if not len(dataset):
        raise InputError(f"{path} holds no episodes. Collect some with `longlook train collect`.")
    return dataset


def export(source: Path, out: Path) -> Path:
    """Writes what LLaMA-Factory takes as `dataset_dir`, with the dataset `longlook`. Returns its file."""
    dataset = read_episodes(source).cast_column("images", List(Image(decode=False)))
    with claim(out, {"stage": "export"}):
        (out / "images").mkdir(exist_ok=True)
        records = []
        for done, row in enumerate(dataset, 1):
            records.append({"messages": list(map(_flat, row["messages"])), "images": _write(row, out)})
            events.progress("Exporting", done, len(dataset))
        columns = {"messages": "messages", "images": "images"}
        entry = {"file_name": "longlook.json", "formatting": "sharegpt", "columns": columns, "tags": _TAGS}
        for name, content in (("longlook.json", records), ("dataset_info.json", {"longlook": entry})):
            with replacing(out / name) as partial:
                partial.write_text(json.dumps(content, indent=1))
    return out / "longlook.json"


def _flat(message: Row) -> dict[str, str]:
    """The format has no escape, so a mark that is only text gets a space."""
    pieces = (
        _MARK if block["type"] == "image" else re.sub("<(image|video|audio)>", r"<\1 >", block["text"])
        for block in message["content"]
    )
    return {"role": message["role"], "content": "".join(pieces)}


def _write(row: Record, out: Path) -> list[str]:
    names = []
    for image in row["images"]:
        content = image["bytes"] or Path(image["path"]).read_bytes()
        names.append(f"images/{digest(content)}.{PIL.Image.open(io.BytesIO(content)).format}".lower())
        with replacing(out / names[-1]) as partial:
            partial.write_bytes(content)
    return names


def _records(path: Path) -> Iterator[Record]:
    for number, (place, row) in enumerate(json_rows(path), 1):
        with reading(place, "Give records of `messages` and `images`, as LLaMA-Factory takes them."):
            yield {"id": str(number), "source": path.name} | _record(row, path.parent)


def _record(row: Row, folder: Path) -> Record:
    if "conversations" in row:
        said = [(turn["from"], turn["value"]) for turn in row["conversations"]]
    else:
        said = [(turn["role"], turn["content"]) for turn in row["messages"]]
    turns = [("system", row["system"])] if row.get("system") else []
    turns += [(_ROLES.get(role, role), content) for role, content in said]
    if not re.fullmatch("(system )?(user assistant )+", "".join(f"{role} " for role, _ in turns)):
        raise ValueError("the user and the assistant do not take turns, with the assistant last")
    images = [(folder / name).absolute() for name in row.get("images") or []]
    if (marks := sum(content.count(_MARK) for role, content in turns if role == "user")) != len(images):
        raise ValueError(f"the user's turns have {marks} {_MARK} marks for {len(images)} pictures")
    if lost := [image for image in images if not image.is_file()]:
        raise InputError(f"there is no picture {lost[0]}. Put the file where its records' paths start.")
    messages = [{"role": role, "content": _blocks(role, content)} for role, content in turns]
    return {"messages": messages, "images": list(map(str, images))}


def _blocks(role: str, content: str) -> list[Row]:
    pieces = re.split(f"({_MARK})", content) if role == "user" else [content.strip()]
    blocks = [data.IMAGE if piece == _MARK else data.text(piece) for piece in pieces if piece]
    return blocks or [data.text("")]
