"""When something appeared or vanished."""

from longlook.run import Verdict
from longlook.strategies.scout.check import Checker


async def changed(checker: Checker) -> Verdict | None:
    return None
