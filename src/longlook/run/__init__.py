"""One question: its budget, its looks, its evidence and its answer."""

from longlook.run.answer import Answer, Coverage, Evidence, Quote, Usage, Verdict
from longlook.run.budget import Budget, OutOfBudget
from longlook.run.question import Question
from longlook.run.replies import InvalidReply
from longlook.run.run import Run

__all__ = [
    "Answer",
    "Budget",
    "Coverage",
    "Evidence",
    "InvalidReply",
    "OutOfBudget",
    "Question",
    "Quote",
    "Run",
    "Usage",
    "Verdict",
]
