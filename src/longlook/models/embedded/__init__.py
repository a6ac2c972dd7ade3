"""Models that run inside this process. Torch is imported only once a model's files are known to exist."""

import threading
from functools import cache
from typing import TYPE_CHECKING

from longlook import events, extras
from longlook.models.embedded.defaults import SEARCH_MODEL, SMALL_MODEL, default_for
from longlook.models.model import Model

if TYPE_CHECKING:
    from longlook.models.embedded.siglip import Siglip

_loading = threading.Lock()


def open_embedded(name: str | None) -> Model:
    """A vision model by hub name or folder, or this machine's default. It stays loaded."""
    extras.require("local", "An embedded model", "name a hosted model with --model")
    with _loading:
        return _load(_default() if name is None else name)


def open_search_model() -> "Siglip":
    """The model that puts pictures and descriptions in one space. It loads on first use, and stays."""
    extras.require("local", "Picture search", "use `longlook ask`, which can do without")
    return _search_model()


@cache  # chosen once, because loading it takes the free memory that it was chosen by
def _default() -> str:
    from longlook.models.embedded.device import free_accelerator_bytes

    name = default_for(free_accelerator_bytes())
    if name != SMALL_MODEL:
        events.notice(f"Using {name}, the best default that fits this machine.")
    return name


@cache
def _load(name: str) -> Model:
    from longlook.models.embedded.hub import fetch

    weights = fetch(name)

    from longlook.models.embedded.vlm import EmbeddedModel

    if name == SMALL_MODEL:
        from longlook.models.embedded.smol import SmolEngine

        return EmbeddedModel(name, SmolEngine(weights))

    from longlook.models.embedded.stock import StockEngine

    return EmbeddedModel(name, StockEngine(weights))


@cache
def _search_model() -> "Siglip":
    from longlook.models.embedded.siglip import Siglip

    return Siglip(SEARCH_MODEL)
