"""Many runs: compare strategies on a set of questions, and make such sets."""

from longlook.evaluation.api import evaluate
from longlook.evaluation.generator import generate
from longlook.evaluation.item import Item
from longlook.evaluation.lengthening import lengthen
from longlook.evaluation.loading import load_questions

__all__ = ["Item", "evaluate", "generate", "lengthen", "load_questions"]
