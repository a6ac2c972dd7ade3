"""Many runs: compare strategies on a set of questions, and make such sets.

`evaluate` goes through these in order:

    questions/    the `Item` for one question, and longlook's own files of them
    benchmarks/   the public benchmarks' files, figures and submissions
    running/      puts each question to each strategy, and stores each result as it comes
    scoring/      marks one answer, and sums up many
    report/       the tables, the plot and the spreadsheet

`cluster/` spreads the work over Ray. `generator/` and `lengthening` make sets of questions.
"""

from longlook.evaluation.evaluating import evaluate
from longlook.evaluation.generator import generate
from longlook.evaluation.lengthening import lengthen
from longlook.evaluation.loading import load_questions
from longlook.evaluation.questions.item import Item
from longlook.evaluation.questions.own_format import write_questions

__all__ = ["Item", "evaluate", "generate", "lengthen", "load_questions", "write_questions"]
