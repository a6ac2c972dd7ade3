from longlook.evaluation.scoring.grading import words

__all__ = ["words"]
