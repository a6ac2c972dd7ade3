"""Passages' vectors, kept on disk by their content, so that a growing transcript embeds only what is new."""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from longlook import cache, events
from longlook.index.database import transaction
from longlook.models.embedded.layers import Floats
from longlook.models.embedded.sentences import Sentences

FORMAT = 1
_TABLES = "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB);"
_SAVED_AT_ONCE = 512
_TASK = "Indexing words"


async def vectors_of(texts: Sequence[str], model: Sentences) -> Floats:
    path = cache.entry("words", FORMAT, model.revision) / "vectors.sqlite"
    keys = {text: hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32] for text in texts}
    known = await asyncio.to_thread(_load, path, list(keys.values()))
    new = sorted((text for text, key in keys.items() if key not in known), key=len)
    for first in range(0, len(new), _SAVED_AT_ONCE):
        some = new[first : first + _SAVED_AT_ONCE]
        vectors = (await model.embed(some)).astype("<f2")
        rows = {keys[text]: vector.tobytes() for text, vector in zip(some, vectors, strict=True)}
        await asyncio.to_thread(_save, path, rows)
        known |= rows
        events.progress(_TASK, first + len(some), len(new))
    packed = b"".join(known[keys[text]] for text in texts)
    return np.frombuffer(packed, "<f2").astype(np.float32).reshape(len(texts), -1)


def _load(path: Path, keys: Sequence[str]) -> dict[str, bytes]:
    with transaction(path, _TABLES) as database:
        wanted = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
        return dict(database.execute(wanted, [json.dumps(keys)]))


def _save(path: Path, rows: dict[str, bytes]) -> None:
    with transaction(path, _TABLES) as database:
        database.executemany("REPLACE INTO vectors VALUES (?, ?)", rows.items())
