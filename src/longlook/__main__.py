"""The `longlook` program."""

import atexit
import os
import sys
from contextlib import suppress


def run() -> None:
    """Run the command, and end the process without taking it apart, which takes over half a second."""
    status = 1

    @atexit.register  # before anything else does, so it comes last
    def leave() -> None:
        with suppress(OSError, ValueError):  # Python's own exit then reports the closed pipe or full disk
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    from longlook.cli import main

    try:
        main()
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        raise


if __name__ == "__main__":
    run()
