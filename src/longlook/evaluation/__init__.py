"""Many runs: compare strategies on a set of questions, and make such sets."""

from longlook.evaluation.evaluating import evaluate
from longlook.evaluation.generator import generate
from longlook.evaluation.lengthening import lengthen
from longlook.evaluation.loading import load_questions
from longlook.evaluation.questions.item import Item

__all__ = ["Item", "evaluate", "generate", "lengthen", "load_questions"]
