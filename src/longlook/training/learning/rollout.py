"""Episodes played side by side, keeping the very tokens that the model wrote."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from PIL.Image import Image

from longlook.models import Message
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.wire import ZOOM_END
from longlook.training.learning.tokens import Template


class Written(NamedTuple):
    ids: list[int]
    logprobs: Sequence[float | None] | None = None
    """Only vLLM reports them."""


class Rollout:
    def __init__(self, episode: Episode, template: Template) -> None:
        self.episode, self._template = episode, template
        self.prompt = template.prompt(episode.messages)
        self.completion: list[int] = []
        self.own: list[int] = []
        """For each token of the completion, 1 if it is the model's and 0 if the episode gave it."""
        self.logprobs: list[float | None] = []

    @property
    def images(self) -> list[Image]:
        return [picture.image for picture in self.episode.pictures]

    def step(self, written: Written) -> None:
        ids, logprobs = self._turn(written)
        self._append(ids, logprobs, own=1)
        before, stop, _ = self._template.decode(ids).partition(ZOOM_END)
        self.episode.step(Message("assistant", [before + stop]))
        if not self.episode.over:
            given = self._template.after_reply(self.episode.messages[-1])
            self._append(given, [None] * len(given), own=0)

    def _turn(self, written: Written) -> tuple[list[int], list[float | None]]:
        """A turn ends with its zoom, whatever the model went on to write."""
        end, picture = self._template.end, self._template.processor.image_token_id
        # vLLM lets a model write a picture's token, for which there would be no picture.
        ids = list(takewhile(lambda id: id != picture, written.ids)) or [end]
        logprobs = list(written.logprobs or [None] * len(ids))[: len(ids)]
        if ZOOM_END not in self._template.decode(ids):
            return ids, logprobs
        cut = bisect_left(range(len(ids)), True, key=lambda n: ZOOM_END in self._template.decode(ids[:n]))
        return [*ids[:cut], end], [*logprobs[:cut], logprobs[cut] if ids[cut : cut + 1] == [end] else None]

    def _append(self, ids: list[int], logprobs: Sequence[float | None], own: int) -> None:
        self.completion += ids
        self.own += [own] * len(ids)
        self.logprobs += logprobs


def play(
    rollouts: Sequence[Rollout],
    generate: Callable[[Sequence[Rollout]], list[Written]],
    anywhere: Callable[[bool], bool] = bool,
) -> None:
    """`generate` is called while an episode is open `anywhere`, since processes must call it together."""
    while anywhere(bool(waiting := [rollout for rollout in rollouts if not rollout.episode.over])):
        for rollout, written in zip(waiting, generate(waiting), strict=True):
            rollout.step(written)
