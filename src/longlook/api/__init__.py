"""The library's calls. Each checks all that it can before any model loads."""

from longlook.api.asking import Chat, ask, ask_async
from longlook.api.finding import (
    Occurrences,
    build_index,
    build_index_async,
    find,
    find_all,
    find_all_async,
    find_async,
)
from longlook.api.transcribing import transcribe, transcribe_async

__all__ = [
    "Chat",
    "Occurrences",
    "ask",
    "ask_async",
    "build_index",
    "build_index_async",
    "find",
    "find_all",
    "find_all_async",
    "find_async",
    "transcribe",
    "transcribe_async",
]
