"""Dynamic sampling: a group whose rewards are all equal teaches nothing, so another takes its place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import stdev

from longlook.evaluation.questions.item import Item
from longlook.training.learning.rollout import Rollout
from longlook.training.reward import Score


@dataclass(frozen=True)
class Group:
    """One question's episodes."""

    rollouts: Sequence[Rollout]
    scores: Sequence[Score]
    rewards: Sequence[float]

    @property
    def teaches(self) -> bool:
        return stdev(self.rewards) >= 1e-4


def sample_groups(
    items: Sequence[Item],
    play: Callable[[Sequence[Item]], list[Group]],
    draw: Callable[[int], Sequence[Item]],
    resamples: int,
    anywhere: Callable[[bool], bool] = bool,
) -> tuple[list[Group], list[Group]]:
    """A group for each item, and all that were played to find them. Equal ones are a last resort."""
    played = play(items)
    for _ in range(resamples):
        found = sum(group.teaches for group in played)
        missing = max(0, len(items) - found)
        if not anywhere(missing > 0):
            break
        likely_enough = math.ceil(missing * max(1, len(played)) / max(1, found))
        played += play(draw(min(len(items), likely_enough)))
    return sorted(played, key=lambda group: not group.teaches)[: len(items)], played
