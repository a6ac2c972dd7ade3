"""Ask questions about hours of video and see the frames that prove the answer."""

from importlib import import_module
from typing import TYPE_CHECKING

from longlook.errors import InputError, LonglookError

if TYPE_CHECKING:
    from longlook.api import (
        Chat,
        ask,
        ask_async,
        build_index,
        find,
        find_all,
        find_all_async,
        find_async,
        transcribe,
        transcribe_async,
    )
    from longlook.index import Moment
    from longlook.index.subtitles import Cue
    from longlook.run import Answer
    from longlook.video import Frame, Video

__version__ = "0.3.0"
__all__ = [
    "Answer",
    "Chat",
    "Cue",
    "Frame",
    "InputError",
    "LonglookError",
    "Moment",
    "Video",
    "ask",
    "ask_async",
    "build_index",
    "find",
    "find_all",
    "find_all_async",
    "find_async",
    "transcribe",
    "transcribe_async",
]
_HOMES = {"Answer": "run", "Cue": "index.subtitles", "Frame": "video", "Moment": "index", "Video": "video"}


def __getattr__(name: str) -> object:
    """Names load on first use, so that `longlook --help` starts at once and `Video` needs no model code."""
    if name not in __all__:
        raise AttributeError(f"module 'longlook' has no attribute {name!r}")
    return getattr(import_module(f"longlook.{_HOMES.get(name, 'api')}"), name)
