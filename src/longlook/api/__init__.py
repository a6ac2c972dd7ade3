"""The library's calls. Each checks all that it can before any model loads."""

from longlook.api.asking import ask, ask_async
from longlook.api.finding import build_index, build_index_async, find, find_async

__all__ = ["ask", "ask_async", "build_index", "build_index_async", "find", "find_async"]
