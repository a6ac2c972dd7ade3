"""Work that a server does for a client, which may fail or be given up at any point."""

import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from typing import TypeVar

from longlook import events
from longlook.errors import LonglookError

T = TypeVar("T")


async def run_job(work: Callable[[], Awaitable[T]], listener: events.Listener) -> T:
    """Pass the work's events to `listener`. Any failure becomes a `LonglookError` that a client may be shown.

    Cancelling a task does not end the threads that it started, such as a download. So once the job has
    ended, the next report of progress from one of them raises in that thread.
    """
    ended = False

    def hear(event: events.Event) -> None:
        if ended and event.kind == "progress":
            raise CancelledError
        listener(event)

    try:
        with events.listen(hear):
            return await work()
    except (LonglookError, OSError) as error:
        raise LonglookError(str(error)) from error
    except Exception as error:
        traceback.print_exc()
        raise LonglookError(f"This is a bug in longlook: {error!r}. The server printed more.") from error
    finally:
        ended = True
