"""What a run's results depend on, written so that a later run can tell whether it may add to them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from longlook.cache import fingerprint
from longlook.evaluation.folders import digest
from longlook.evaluation.questions.item import Item
from longlook.evaluation.running.examiner import Ready, Setup
from longlook.evaluation.running.store import Facts
from longlook.evaluation.scoring.result import FIND
from longlook.settings import Settings
from longlook.strategies import load_strategy
from longlook.video.sources import videos_in

_HARMLESS = {"model", "api_key", "concurrency", "timeout_seconds", "cache_gb", "check_server"}
"""Settings that cannot change a result. The model is recorded under the name that it has once opened."""


def facts_of(items: Sequence[Item], strategies: Sequence[str], setup: Setup, ready: Ready) -> Facts:
    @cache
    def content(path: Path) -> str | None:
        with suppress(OSError, ValueError):  # a URL, or a missing file, which its question will report
            if path.is_dir():
                return digest([content(file.resolve()) for file in videos_in(path)])
            return fingerprint(path)
        return None

    def question(item: Item) -> str:
        """By content and not by path, so that the files may move."""
        asked = [item.question, item.options, item.answer, item.spans, item.end, Path(item.video).name]
        return digest((asked, [item.subtitles and content(item.subtitles), item.subtitles_offset]))

    return {
        "settings": _settings(setup, ready),
        "strategies": {
            name: load_strategy(name).settings.model_dump(mode="json") for name in strategies if name != FIND
        },
        "questions": {item.id: question(item) for item in items},
        "videos": {item.id: found for item in items if (found := content(Path(item.video)))},
    }


def _settings(setup: Setup, ready: Ready) -> dict[str, Any]:
    settings: dict[str, Any] = {"model": ready.model, "judge": ready.judge}
    if isinstance(setup.model, Settings):
        settings |= setup.model.model_dump(mode="json", exclude=_HARMLESS)
        settings["base_url"] = setup.model.base_url and digest((setup.model.base_url,))  # may hold a secret
    return settings | setup.limits | {"subtitles": setup.subtitles}
