import asyncio
import json
import signal
import sys
import threading

import pytest

import longlook
from tests.fakes import FakeModel, names_the_colour


def test_ask_works_inside_a_running_event_loop(squares):
    async def notebook_cell():
        return longlook.ask(
            squares, "Which?", None, "uniform", FakeModel(names_the_colour), start=403, end=409
        )

    assert asyncio.run(notebook_cell()).text == "red"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_cancels_the_run_and_its_trace_says_so(squares, home):
    class Interrupted(FakeModel):
        async def reply(self, request):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(60)

    with pytest.raises(KeyboardInterrupt):
        longlook.ask(squares, "Which?", strategy="uniform", model=Interrupted(None))
    (trace,) = home.glob("runs/*/trace.jsonl")
    assert json.loads(trace.read_text().splitlines()[-1])["error"] == "CancelledError"
