"""Workers as actors on a Ray cluster. longlook joins a cluster, and never starts one."""

import logging
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, Concatenate, Generic

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from longlook import events
from longlook.errors import InputError, LonglookError
from longlook.evaluation.cluster import Local, P, State, T

_RETRIES = 3


class Remote(Generic[State]):
    def __init__(self, make: Callable[[], State], node: str, gpus: int) -> None:
        home = os.environ.get("LONGLOOK_HOME")
        self.actor: Any = (
            ray.remote(_Actor)
            .options(
                num_cpus=1,  # with none, Ray would place it at random
                num_gpus=gpus,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True),
                max_restarts=-1,
                max_task_retries=_RETRIES,
            )
            .remote(make, home and os.path.abspath(os.path.expanduser(home)))  # noqa: PTH100, PTH111
        )

    async def run(
        self, method: Callable[Concatenate[State, P], Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            result: T = await self.actor.run.remote(method, *args, **kwargs)
        except RayTaskError as error:
            raise error.cause from None
        except RayError as error:
            raise LonglookError(f"A worker was lost for good ({error}). Run again to go on.") from None
        return result


class _Actor(Local[Any]):
    def __init__(self, make: Callable[[], Any], home: str | None) -> None:
        if home:
            os.environ["LONGLOOK_HOME"] = home
        os.environ.pop("OMP_NUM_THREADS", None)  # Ray holds an actor to one thread
        super().__init__(make)


@contextmanager
def actors(make: Callable[[], State], address: str, gpus: bool) -> Iterator[list[Remote[State]]]:
    joined = not ray.is_initialized()
    if joined:
        _join(address)
    team: list[Remote[State]] = []
    try:
        nodes = [node for node in ray.nodes() if node["Alive"]]
        places = [(node, 1) for node in nodes if gpus for _ in range(int(node["Resources"].get("GPU", 0)))]
        places = places or [(node, 0) for node in nodes if node["Resources"].get("CPU")]
        if not places:
            raise InputError("No node of the cluster offers a CPU. Add one, or leave out --ray.")
        team = [Remote(make, node["NodeID"], count) for node, count in places]
        events.notice(f"Workers on the cluster: {len(team)}.")
        with redirect_stdout(sys.stderr):  # Ray prints its news of lost workers
            yield team
    finally:
        for worker in team:
            ray.kill(worker.actor)
        if joined:
            ray.shutdown()


def _join(address: str) -> None:
    cure = "Start one with `ray start --head`, then give --ray auto or its HOST:PORT."
    if address != "auto" and ":" not in address:  # Ray would start a cluster, open to the network
        raise InputError(f"--ray {address!r} names no cluster. {cure}")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Ray cluster at {address}: {error} {cure}") from None
