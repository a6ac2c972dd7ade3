"""When something appeared or vanished, found from a few frames and with no index."""

from longlook.index.watch.contrast import Kind
from longlook.index.watch.lasting import Change, lasting_changes
from longlook.index.watch.narrowing import Transition, narrow, narrow_change
from longlook.index.watch.ranking import FoundChange, find_change, kind_asked

__all__ = [
    "Change",
    "FoundChange",
    "Kind",
    "Transition",
    "find_change",
    "kind_asked",
    "lasting_changes",
    "narrow",
    "narrow_change",
]
