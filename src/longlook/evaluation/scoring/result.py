"""What is kept of one strategy's try at one question."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from longlook.evaluation.questions.item import Item
from longlook.run.answer import Status

FIND = "find"
"""Stands where a strategy does, to score the search for a description."""


class Cost(BaseModel):
    frames: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Result(BaseModel):
    id: str
    strategy: str
    status: Status | Literal["input_failed", "model_failed"]
    text: str
    """The answer, or why there is none."""
    choice: str | None = None
    correct: bool | None = None
    """None when the right answer is withheld."""
    graded_by: Literal["letter", "words", "judge", "unjudged", "overlap"] | None = None
    score: int | None = None
    """The judge's, from 0 to 5."""
    iou: float | None = None
    evidence: list[float] = []
    """Positions, strongest first."""
    pattern: str | None = None
    paid: Cost = Cost()
    reused: Cost = Cost()
    """Work taken from an earlier question, such as captions, at what it cost then."""
    judging: Cost = Cost()
    peak_tokens: int = 0
    seconds: float = 0
    notices: list[str] = []
    trace: str | None = None

    @property
    def failed(self) -> bool:
        """It was not really tried, so the next run tries again."""
        return self.status in ("input_failed", "model_failed")


Marked = Sequence[tuple[Item, Result]]
"""One strategy's results, each with its question."""
