import asyncio
import threading
from concurrent.futures import CancelledError

import pytest

from longlook import events
from longlook.cli.display import showing_events
from longlook.errors import InputError, LonglookError
from longlook.jobs import run_job


def failing(error):
    async def work():
        raise error

    with showing_events(), pytest.raises(LonglookError) as raised:
        asyncio.run(run_job(work, print))
    return str(raised.value)


def test_only_a_bug_prints_its_traceback(capsys):
    assert failing(InputError("No such video.")) == "No such video."
    assert not capsys.readouterr().err
    assert "bug in longlook: KeyError('frame')" in failing(KeyError("frame"))
    assert "Traceback" in capsys.readouterr().err


def test_a_thread_ends_with_its_job():
    begun, cancelled, heard, raised = threading.Event(), threading.Event(), [], []

    def download():
        events.progress("Downloading", 1, 3)
        begun.set()
        cancelled.wait(30)
        try:
            events.progress("Downloading", 2, 3)
        except CancelledError as error:
            raised.append(error)

    async def give_up():
        job = asyncio.create_task(run_job(lambda: asyncio.to_thread(download), heard.append))
        await asyncio.to_thread(begun.wait)
        job.cancel()
        await asyncio.wait([job])
        cancelled.set()

    asyncio.run(give_up())
    assert ([event.data["done"] for event in heard], len(raised)) == ([1], 1)
