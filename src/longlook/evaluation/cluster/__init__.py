"""Where work is done: in this process, or on each node of a Ray cluster."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, copy_context
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from longlook import events
from longlook.background import together
from longlook.extras import require

P = ParamSpec("P")
T = TypeVar("T")
Job = TypeVar("Job")
State = TypeVar("State", covariant=True)


class Worker(Protocol[State]):
    async def run(
        self, method: Callable[Concatenate[State, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `method` with the object that lives where this worker does."""
        ...


class Local(Generic[State]):
    def __init__(self, make: Callable[[], State]) -> None:
        self._state = make()

    async def run(
        self, method: Callable[Concatenate[State, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The caller hears of progress and retries only, or thousands of questions would drown it."""
        caller = copy_context()

        def pass_on(event: events.Event) -> None:
            if event.kind in ("progress", "retry"):
                caller.copy().run(events.emit, event.kind, **event.data)

        async def apart() -> T:
            with events.listen(pass_on):
                return await method(self._state, *args, **kwargs)

        return await asyncio.create_task(apart(), context=Context())


@contextmanager
def workers(make: Callable[[], State], ray: str | None, *, gpus: bool) -> Iterator[Sequence[Worker[State]]]:
    """On the cluster at the address `ray`: one for each node, or for each GPU if `gpus` can be used."""
    if ray is None:
        yield [Local(make)]
        return
    require("ray", "--ray")
    from longlook.evaluation.cluster.actors import actors

    with actors(make, ray, gpus) as started:
        yield started


async def spread(
    jobs: Sequence[Job], team: Sequence[T], lanes: int, do: Callable[[T, Job], Coroutine[Any, Any, None]]
) -> None:
    """Neighbouring jobs share a video, so each worker has a run of them, and then helps the slowest."""
    size = -(-len(jobs) // len(team))
    shares = [deque(jobs[n * size : (n + 1) * size]) for n in range(len(team))]

    async def lane(worker: T, own: deque[Job]) -> None:
        while longest := max(shares, key=len):
            await do(worker, own.popleft() if own else longest.pop())

    await together(*(lane(*pair) for pair in zip(team, shares, strict=True) for _ in range(lanes)))
