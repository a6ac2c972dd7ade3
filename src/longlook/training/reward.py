"""How good a finished episode is."""

import re
from dataclasses import dataclass

from longlook.evaluation.questions.item import Item
from longlook.evaluation.scoring.grading import judged, words
from longlook.models import Model
from longlook.run import Question
from longlook.strategies.zoomer import wire
from longlook.strategies.zoomer.episode import Episode, Turn
from longlook.training.recipe import Reward

_TAG = re.compile(r"</?(?:think|video_zoom|answer)>")


@dataclass(frozen=True)
class Score:
    right: bool | None
    """None if the judge gave no verdict."""
    well_formed: bool
    zooms: int
    """Those that were run."""

    def reward(self, weights: Reward) -> float:
        earned = weights.accuracy + weights.zoom * bool(self.zooms) if self.right else 0
        return earned + weights.format * self.well_formed


async def score(episode: Episode, item: Item, judge: Model | None = None) -> Score:
    *earlier, last = episode.turns
    return Score(
        right=await _right(last.text, item, judge),
        well_formed=all(map(zooms_well, earlier)) and _holds_only("answer", last.text),
        zooms=sum(turn.zoom is not None for turn in earlier),
    )


def zooms_well(turn: Turn) -> bool:
    return turn.zoom is not None and _holds_only("video_zoom", turn.text)


def _holds_only(tag: str, text: str) -> bool:
    tags = ["<think>", "</think>", f"<{tag}>", f"</{tag}>"]
    return (
        _TAG.findall(text) == tags and text.lstrip().startswith(tags[0]) and text.rstrip().endswith(tags[-1])
    )


async def _right(text: str, item: Item, judge: Model | None) -> bool | None:
    if wire.between("video_zoom", text) is not None:
        return False
    said = wire.read_answer(text) or text
    if item.options:
        return item.is_answered_by(Question(item.question, item.options).read_choice(said))
    # Holding the reference's words is not enough, or a model would learn to list every answer.
    if words(said) and words(said) == words(item.answer or ""):
        return True
    if judge is None:
        return False
    verdict = await judged(item, said, judge)
    return bool(verdict["correct"]) if verdict["graded_by"] == "judge" else None
