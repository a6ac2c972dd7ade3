"""One file's transcript on disk. Each stretch is a file that is written whole, so a kill loses only that."""

import json
from dataclasses import astuple
from functools import cached_property
from pathlib import Path

from longlook import cache, spans
from longlook.index.subtitles import Cue
from longlook.spans import Span

FORMAT = 1


class Store:
    def __init__(self, *key: object) -> None:
        self._key = key
        self._read: dict[Path, tuple[Span, list[Cue]]] = {}

    @cached_property
    def folder(self) -> Path:
        return cache.entry("speech", FORMAT, *self._key)

    def covered(self) -> list[Span]:
        return spans.merge(span for span, _ in self._stretches())

    def cues(self) -> list[Cue]:
        return [cue for _, cues in self._stretches() for cue in cues]

    def save(self, span: Span, cues: list[Cue]) -> None:
        with cache.replacing(self.folder / f"from-{span[0]:012.4f}.json") as partial:
            partial.write_text(json.dumps({"span": span, "cues": [astuple(cue) for cue in cues]}))

    def _stretches(self) -> list[tuple[Span, list[Cue]]]:
        """In time order. One that a power cut left unreadable counts as not yet done."""
        found = []
        for path in sorted(self.folder.glob("from-*.json")):
            try:
                if path not in self._read:
                    stored = json.loads(path.read_bytes())
                    self._read[path] = tuple(stored["span"]), [Cue(*fields) for fields in stored["cues"]]
            except (FileNotFoundError, ValueError):
                continue
            found.append(self._read[path])
        return found
