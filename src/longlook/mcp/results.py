"""What a tool returns, cut to what every host accepts: one JSON text, and one picture at most."""

import base64
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from mcp_types import CallToolResult, ContentBlock, ImageContent, TextContent

from longlook.index import Moment
from longlook.run import Evidence
from longlook.spans import Span
from longlook.times import format_time
from longlook.video import Frame, Video

MAX_LIST_BYTES = 24_000  # in any script, this stays under Claude Code's 25,000 tokens
_MAX_SPANS = 20

Data = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    data: Data
    jpeg: bytes | None = None

    def adding(self, **data: Any) -> "Result":
        return replace(self, data=self.data | {name: value for name, value in data.items() if value})

    def sent(self) -> CallToolResult:
        """Never as structured content: several hosts then hide the picture from their model."""
        content: list[ContentBlock] = [TextContent(type="text", text=_json(self.data).decode())]
        if self.jpeg:
            picture = base64.b64encode(self.jpeg).decode()
            content.append(ImageContent(type="image", data=picture, mime_type="image/jpeg"))
        return CallToolResult(content=content, is_error="error" in self.data)


def fitting(items: Iterable[T], room: int = MAX_LIST_BYTES) -> list[T]:
    """As many from the start as one result can hold."""
    kept = []
    for item in items:
        if (room := room - len(_json(item)) - 1) < 0:
            break
        kept.append(item)
    return kept


def page(name: str, items: Iterable[object], offset: int, total: int) -> Data:
    """`items` are those from `offset` on, of `total`."""
    kept = fitting(items)
    return {name: kept} | ({"next_offset": offset + len(kept)} if offset + len(kept) < total else {})


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length} more characters]"


def stamp(seconds: float) -> str:
    """Rounded up, so that a frame's time, given back, shows that frame and not the one before."""
    return format_time(math.ceil(seconds * 1000 - 5e-4) / 1000, 3).rstrip("0").removesuffix(".")


def ranges(spans: list[Span]) -> list[str]:
    listed = [f"{stamp(start)} to {stamp(end)}" for start, end in spans[:_MAX_SPANS]]
    return listed + [f"and {len(spans) - _MAX_SPANS} more"] * (len(spans) > _MAX_SPANS)


def place(video: Video, found: Frame | Moment | Evidence) -> Data:
    """`time` is always what the tools take. In a folder, the file and the time in it are added."""
    data: Data = {"time": stamp(found.position)}
    if len(video.files) > 1:
        data |= {"file": found.video.name, "time_in_file": stamp(found.time)}
    return data | ({"clock": found.clock.isoformat(timespec="seconds")} if found.clock else {})


def _json(data: object) -> bytes:
    """A file's name may hold bytes that are not UTF-8."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
