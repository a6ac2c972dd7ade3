"""Check that word search's scores are probabilities, on the short recordings of words.toml.

    python benchmarks/words.py [--fit]

Each recording gets questions that one of its lines answers, questions near its subject that none answers,
and questions about pictures. `--fit` prints the weights for index/words/ranking.py, and scores each
recording with weights that were fitted without it.
"""

import argparse
import asyncio
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from longlook.index.subtitles import Cue
from longlook.index.words import WEAK, ranking
from longlook.index.words.passages import statements
from longlook.models.embedded.sentences import open_sentences

MATERIAL = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
RIDGE = 0.5  # on standardised signs


class Trial(NamedTuple):
    recording: int
    kind: str
    signs: np.ndarray
    right: np.ndarray


def cues_of(recording: dict) -> list[Cue]:
    """Speech has a line every 4 s. A screen's lines are parted by bars."""
    lines = enumerate(recording["lines"].strip().splitlines())
    return [Cue(4 * n, 4 * n + 3.8, text.strip()) for n, line in lines for text in line.split("|")]


def asked_of(number: int) -> Iterator[tuple[str, str, str | None]]:
    recordings = MATERIAL["recordings"]
    yield from (("answerable", query, answer) for query, answer in recordings[number]["asked"].items())
    yield from (("absent", query, None) for query in recordings[number]["absent"])
    yield from (("picture", query, None) for query in MATERIAL["pictures"][number % 2 :: 2])


async def trials() -> list[Trial]:
    model, done = open_sentences(), []
    for number, recording in enumerate(MATERIAL["recordings"]):
        searched = statements(recording["source"], cues_of(recording))
        for kind, query, answer in asked_of(number):
            found = await ranking.candidates(query, searched, 1, model)
            right = [answer is not None and answer in passage.text for passage, _ in found]
            done.append(Trial(number, kind, np.array([signs for _, signs in found]), np.array(right)))
    return done


def fit(trials: list[Trial]) -> np.ndarray:
    """Logistic regression by Newton's method. The bias comes last."""
    signs, right = np.concatenate([t.signs for t in trials]), np.concatenate([t.right for t in trials])
    x, penalty = np.c_[signs, np.ones(len(signs))], np.diag([*RIDGE * signs.var(axis=0), 0])
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve(x.T * p * (1 - p) @ x + penalty, x.T @ (right - p) - penalty @ weights)
    return weights


def report(trials: list[Trial], weights: list[np.ndarray]) -> None:
    best = []
    for trial in trials:
        *ranking.WEIGHTS, ranking.BIAS = weights[trial.recording]
        odds = np.array([ranking.Signs(*signs).log_odds for signs in trial.signs])
        best.append((1 / (1 + np.exp(-odds.max())), trial.right[odds.argmax()]))
    (score, right), kinds = np.array(best).T, np.array([trial.kind for trial in trials])
    for kind in dict.fromkeys(kinds):
        own = kinds == kind
        print(
            f"{kind}: {own.sum()} asked, {right[own].sum():.0f} right first, {(score[own] < WEAK).sum()} weak"
        )
    for low, high in ((0, 0.05), (0.05, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 1)):
        inside = (score > low) & (score <= high)
        print(f"best score {low} to {high}: {right[inside].sum():.0f} of {inside.sum()} right")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fit", action="store_true")
    refit, done, numbers = parser.parse_args().fit, asyncio.run(trials()), range(len(MATERIAL["recordings"]))
    if refit:
        print("weights and bias:", fit(done).round(2).tolist())
        report(done, [fit([trial for trial in done if trial.recording != number]) for number in numbers])
    else:
        report(done, [np.array([*ranking.WEIGHTS, ranking.BIAS]) for _ in numbers])
