"""A subtitle file, known by its content and not by its name."""

import json
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from longlook.errors import InputError
from longlook.index.subtitles.arrows import OPENING, plain, read_arrows
from longlook.index.subtitles.cues import Cue
from longlook.text import read_text
from longlook.times import parse_time

MAX_BYTES = 50_000_000
_CURE = "Give an SRT, WebVTT, ASS or JSON subtitle file."
_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\]])')

_OVERRIDES = re.compile(r"\{([^{}]*)\}")


def read_file(path: Path, duration: float) -> list[Cue]:
    """`duration` ends a cue that states no end."""
    with suppress(OSError):  # `read_text` says what is wrong with the path
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for subtitles. {_CURE}")
        if not path.is_file():
            raise InputError(f"{path} is not a file. {_CURE}")
    text = read_text(path)
    try:
        cues = _read(text, duration)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {error}. Mend it, or give another subtitle file.") from None
    if not cues:
        raise InputError(f"{path} holds no subtitles. {_CURE}")
    return cues


def ass_text(markup: str) -> str:
    """Without override tags and drawings. pysubs2 would take quadratic time over a line with many tags."""
    words, *rest = _OVERRIDES.split(markup)
    kept, drawing = [words], False
    for tags, text in zip(rest[::2], rest[1::2], strict=True):
        if scales := re.findall(r"\\p(\d)", tags):
            drawing = scales[-1] != "0"
        if not drawing:
            kept.append(text)
    return " ".join(re.sub(r"\\[Nnh]", " ", "".join(kept)).split())


def _read(text: str, duration: float) -> list[Cue]:
    if _JSON.match(text):
        return _read_json(json.loads(text), duration)
    if re.search(r"^[ \t]*\[Events\]", text, re.MULTILINE | re.IGNORECASE):
        return _read_ass(text)
    return read_arrows(text) if OPENING.search(text) else []


def _read_ass(text: str) -> list[Cue]:
    import pysubs2

    # Styles, layers and margins do not change what is said, so a flaw in one should not cost the file.
    with warnings.catch_warnings(action="ignore"):
        lines = pysubs2.SSAFile.from_string(re.sub(r"(?m)^[ \t]*Style:.*", "", text), "ass")
    return [
        Cue(max(0, line.start) / 1000, max(0, line.start, line.end) / 1000, words)
        for line in lines
        if not line.is_comment and (words := ass_text(line.text))
    ]


def _read_json(data: Any, duration: float) -> list[Cue]:
    """A list of cues, bare as the benchmarks have it, or under the key that Whisper gives it."""
    items = data.get("segments", data.get("chunks")) if isinstance(data, dict) else data
    if not isinstance(items, list):
        raise ValueError("it is not a list of cues")
    cues = []
    for number, item in enumerate(items, 1):
        try:
            first, last = item.get("timestamp") or (item["start"], item.get("end"))
            text = next(item[key] for key in ("text", "content", "line") if key in item)
            start, end = parse_time(first), duration if last is None else parse_time(last)
            cues.append(Cue(start, max(start, end), plain(text or "")))
        except (AttributeError, KeyError, OverflowError, StopIteration, TypeError, ValueError):
            raise ValueError(f"cue {number} needs a start, an end and text, {str(item)[:80]}") from None
    return [cue for cue in cues if cue.text]
