"""What scout does when the answer is missing, and how long a cold start keeps the user waiting.

python benchmarks/scout.py absent QUESTIONS.jsonl   each on the part of its video that lacks its span
python benchmarks/scout.py cold VIDEO QUESTION      `longlook ask` with an empty cache, until it first answers
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import longlook
from longlook.evaluation import load_questions


def absent(questions):
    items, missed = load_questions(Path(questions)), 0
    for item in items:
        video, ((start, end), *_) = longlook.Video(item.video), item.spans
        side = {"end": start - 5} if start > video.duration - end else {"start": end + 5}
        answer = longlook.ask(video, item.question, item.options, **side)
        missed += answer.status == "not_found"
        print(
            item.id,
            answer.status,
            *(f"{evidence.position:.0f}" for evidence in answer.evidence[:1]),
            flush=True,
        )
    print(f"not_found: {missed} of {len(items)}")


def cold(video, question):
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "longlook", "ask", video, question]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started = time.monotonic()
        with subprocess.Popen(command, env=os.environ | {"LONGLOOK_HOME": home}, **output) as process:
            for line in process.stdout:
                print(f"{time.monotonic() - started:6.1f}  {line}", end="", flush=True)
                if line.startswith("Still searching"):
                    process.send_signal(signal.SIGINT)


if __name__ == "__main__":
    {"absent": absent, "cold": cold}[sys.argv[1]](*sys.argv[2:])
