"""One model in one region, taking actions until it finishes or its steps run out."""

import asyncio
from dataclasses import replace
from functools import partial

from longlook import events
from longlook.models import Message, Reply, Request, system, tool_result, user
from longlook.run import Run
from longlook.run.replies import as_tool, read_action
from longlook.strategies.atlas.actions import (
    Action,
    AddToScratchpad,
    Backtrack,
    Expand,
    Finished,
    MarkPromising,
)
from longlook.strategies.atlas.environment import Environment, Observation
from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.search import Brief, prompts


class Worker:
    def __init__(self, run: Run, env: Environment, brief: Brief, role: str = "worker") -> None:
        self.env, self.steps_taken = env.branch(brief.mode), 0
        self._run, self._brief, self._role = run, brief, role
        self._history: list[str] = []

    async def explore(self, region: Region, steps: int) -> None:
        env = self.env
        messages = self._opening(await asyncio.to_thread(env.reset, region))
        while not env.done and self.steps_taken < steps:
            reply, actions = await self._choose(messages, steps - self.steps_taken)
            messages.append(reply)
            for call, action in zip(reply.calls, actions, strict=False):
                seen = await asyncio.to_thread(env.step, action)
                self._record(call.name, action, seen)
                messages.append(tool_result(call, *seen.pictures, seen.text))
                if isinstance(action, Expand | Backtrack):
                    messages = self._opening(seen)
        if not env.done:
            env.step(Finished())

    def _opening(self, seen: Observation) -> list[Message]:
        """From what all workers share to what is this step's alone, so that prefix caches hit."""
        values = {"run": self._run, "env": self.env, "brief": self._brief}
        view = prompts("view", legend=seen.text, history=self._history, **values)
        return [
            system(prompts("worker", **values)),
            user(prompts("brief", **values), "\n\n", *seen.pictures, f"\n{view}"),
        ]

    async def _choose(self, messages: list[Message], left: int) -> tuple[Message, list[Action]]:
        # A look on the last step would be paid for and never seen.
        offered = [a for a in self.env.offered if left > 1 or a in (AddToScratchpad, MarkPromising, Finished)]
        messages[-1] = replace(messages[-1], parts=[*messages[-1].parts, f"\n\n{prompts('step', left=left)}"])
        request = Request(list(messages), max_tokens=1500, tools=[as_tool(action) for action in offered])
        self.steps_taken += 1
        return await self._run.read(request, partial(self._read, offered), role=self._role)

    def _read(self, offered: list[type[Action]], reply: Reply) -> tuple[Message, list[Action]]:
        """The calls up to the first that leaves this grid. All are checked before any is taken."""
        actions: list[Action] = []
        for call in reply.message.calls:
            actions.append(action := read_action(offered, call))
            self.env.check(action)
            if isinstance(action, Expand | Backtrack | Finished):
                break
        if not actions:
            raise ValueError("Call one of the tools.")
        return reply.message, actions

    def _record(self, name: str, action: Action, seen: Observation) -> None:
        region, stamp = self.env.grid.region, self.env.viewer.stamp
        arguments = action.model_dump(exclude_defaults=True)
        outcome = "" if seen.pictures else seen.text
        if isinstance(action, Expand | Backtrack):
            outcome = f"Now at {stamp(region.start)}-{stamp(region.end)}s."
        self._history.append(f"{name} {action.model_dump_json(exclude_defaults=True)} {outcome}".strip())
        events.emit(
            "action", name=name, arguments=arguments, span=[region.start, region.end], depth=region.depth
        )
