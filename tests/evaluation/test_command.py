import json
import subprocess
import sys
import threading

from longlook.evaluation import write_questions
from tests.evaluation.support import about, stored
from tests.models.hosted.server import Server

# As in a plain install.
PLAIN = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "ray", "matplotlib", "pyarrow"]))
from longlook.cli import main
main()
"""


def test_a_killed_run_loses_and_repeats_nothing(clips, tmp_path):
    questions = write_questions([about(clips["red"], str(n)) for n in range(30)], tmp_path / "q.jsonl")
    halfway, killed = threading.Event(), threading.Event()

    def answer(prompt):
        if len(server.prompts) == 12:
            halfway.set()
            killed.wait()
        return "A"

    with Server(answer) as server:
        command = [sys.executable, "-c", PLAIN, "eval", questions, "--out", tmp_path / "out", "--json"]
        command += ["--strategy", "blind", "--model", "any", "--base-url", server.url, "--concurrency", "1"]
        with subprocess.Popen(command) as process:
            assert halfway.wait(120)
            process.kill()
        killed.set()
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["blind"]["correct"] == 30
    assert [row["id"] for row in stored(tmp_path / "out")] == [str(n) for n in range(30)]
    assert len(server.prompts) == 31  # the reply that never arrived is the only one asked for again
    assert "11 of 30 results" in done.stderr and "`eval` extra" in done.stderr
