"""A second set of questions about the real footage, phrased as people ask, to be run once and never tuned on.

    python benchmarks/asked.py write FOLDER     # FOLDER/questions.jsonl -> FOLDER/asked.jsonl
    longlook eval FOLDER/asked.jsonl --strategy scout --strategy uniform --out RESULTS
    python benchmarks/asked.py score RESULTS

FOLDER holds a long video that was built from asked-labels.json, and its questions.jsonl, in which every
question is multiple choice. The labels are model-labelled. Those with `accepted` are open: `eval` marks them
against the first accepted answer, and `score` against all, such as "seven" for "7" or an English reply.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from longlook.evaluation.scoring.grading import words

LABELS = json.loads(Path(__file__).with_name("asked-labels.json").read_bytes())
BY_ID = {
    f"{Path(file).stem}-{number}": question
    for file, label in LABELS.items()
    for number, question in enumerate(label["questions"])
}


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def categories(label):
    return ["open" if "accepted" in label else "choice", *label.get("tags", [])]


def write(folder):
    questions = rows(folder / "questions.jsonl")
    for row in questions:
        label = BY_ID[row["id"]]
        row["category"] = categories(label)
        if "accepted" in label:
            row["answer"] = label["accepted"][0]
            del row["options"]
    (folder / "asked.jsonl").write_text("".join(json.dumps(row) + "\n" for row in questions))
    print(f"{len(questions)} questions in {folder / 'asked.jsonl'}")


def is_right(result, label):
    if "accepted" not in label:
        return bool(result["correct"])
    said = f" {words(result['text'])} "
    return result["status"] == "answered" and any(f" {words(right)} " in said for right in label["accepted"])


def score(results):
    marks = defaultdict(dict)  # by question, since a retried one is listed twice
    for result in rows(results / "results.jsonl"):
        label = BY_ID[result["id"]]
        for category in ("all", *categories(label)):
            marks[result["strategy"], category][result["id"]] = is_right(result, label)
    for (strategy, category), right in sorted(marks.items()):
        print(f"{strategy}, {category}: {sum(right.values())} of {len(right)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["write", "score"])
    parser.add_argument("folder", type=Path, help="FOLDER to write, RESULTS to score")
    args = parser.parse_args()
    {"write": write, "score": score}[args.step](args.folder)
