"""Replies to a question in progress, kept so that a killed run need not pay for them again."""

import pickle
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from longlook.cache import replacing
from longlook.evaluation.folders import digest
from longlook.models import Model, Reply, Request, Spend


class Replaying:
    """A model that answers from `folder` when it can."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.name, self.limits, self.small, self.priced = model.name, model.limits, model.small, model.priced
        self._model, self._folder = model, folder
        self._answered: Counter[str] = Counter()

    def worst_case(self, request: Request) -> Spend:
        return self._model.worst_case(request)

    async def reply(self, request: Request) -> Reply:
        key = _key(request)
        path = self._folder / f"{key}-{self._answered[key]}"  # asking twice must give two replies
        reply = _saved(path)
        if reply is None:
            reply = await self._model.reply(request)
            with suppress(OSError), replacing(path) as partial:  # a full disk must not lose a paid reply
                partial.write_bytes(pickle.dumps(reply))  # it holds the provider's own reasoning state
        self._answered[key] += 1
        self.limits = self._model.limits
        return reply


def _saved(path: Path) -> Reply | None:
    with suppress(OSError, EOFError, ImportError, AttributeError, pickle.UnpicklingError):
        reply: Reply = pickle.loads(path.read_bytes())
        return reply
    return None


def _key(request: Request) -> str:
    messages = [
        replace(message, parts=[part if isinstance(part, str) else part.digest for part in message.parts])
        for message in request.messages
    ]
    return digest(replace(request, messages=messages))
