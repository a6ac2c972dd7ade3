"""The planner's conversation: its calls stay in it verbatim, which is how it knows what it has covered."""

from dataclasses import replace
from itertools import accumulate

from longlook import events
from longlook.index.subtitles import Cue
from longlook.models import Message, Model, Reply, Request, Tool, system, tool_result, user
from longlook.prompts import Prompts
from longlook.run import Run, Verdict
from longlook.run.answering import labelled, looks, stated
from longlook.run.replies import REPAIRS, as_tool, read_action
from longlook.run.room import forget
from longlook.settings import first_problem
from longlook.strategies.lenswalk.memory import Memory
from longlook.strategies.lenswalk.menu import as_menu
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import TOOLS, Finish, Looking
from longlook.strategies.lenswalk.walk import Report, Walk

_prompts = Prompts(__file__)
_SUBTITLE_CHARACTERS = 16_000  # for one look, so that scanning ten hours does not fill the context


class Reasoner:
    def __init__(self, run: Run, settings: Settings, model: Model, walk: Walk, memory: Memory) -> None:
        self.run, self.settings, self.model, self.walk, self.memory = run, settings, model, walk, memory
        self.errors: list[str] = []
        self._history: list[Message] = []
        self._heard: set[Cue] = set()
        self._calls_left, self._errors_in_a_row = settings.calls, 0

    async def begin(self) -> None:
        run, settings = self.run, self.settings
        count = min(settings.preview, run.frames_left)
        preview = looks(await run.sample(count, size=settings.scan_size, how=settings.frames))
        self._history = [
            system(_prompts("system", settings=settings)),
            user(*labelled(run, preview), "\n" * bool(preview) + _prompts("question", run=run, used=count)),
        ]

    async def may_go_on(self) -> bool:
        """The last call is kept for `finish`."""
        if self._calls_left <= 1 or self.run.ledger.exhausted or self._errors_in_a_row > REPAIRS:
            return False
        return await self.run.fits(self._request(self._offered()), model=self.model)

    async def plan(self) -> Reply:
        closing = self._closing()
        with_next_result = replace(closing, max_tokens=closing.max_tokens + 2 * self.settings.reply_tokens)
        await self.run.hold_back_for(with_next_result, model=self.model)
        return await self.run.call(self._request(self._offered()), role="reason", model=self.model)

    def read(self, reply: Reply) -> Looking | Finish:
        if not reply.message.calls:
            raise ValueError("Reply with a tool call, after thinking only briefly.")
        return read_action(self._offered(), reply.message.calls[0])

    async def hear(self, reply: Reply, report: Report) -> None:
        cues = await self._new_cues(report)
        sizes = accumulate(len(cue.text) + 20 for cue in cues)
        shown = [cue for cue, size in zip(cues, sizes, strict=True) if size <= _SUBTITLE_CHARACTERS]
        self._heard.update(shown)
        self._errors_in_a_row = 0
        self._answer(reply, _prompts("result", report=report, cues=shown, left_out=cues[len(shown) :]))

    def correct(self, reply: Reply, error: Exception) -> None:
        reason = first_problem(error)
        events.emit("invalid_reply", reason=reason)
        self.errors.append(reason)
        self._errors_in_a_row += 1
        self._answer(reply, f"Error: {reason}")

    def conclude(self, finish: Finish) -> Verdict:
        return stated(self.run.question, finish.answer, self.walk.citations(finish.looks or ()))

    async def demand_answer(self) -> Verdict:
        """Room was kept for a result of the usual length, so after a wide scan something may have to go."""
        whole = list(self._history)
        while not await self.run.can_afford(self._closing(), final=True, model=self.model):
            if not forget(self._history):
                break
        if self._history != whole:
            events.notice("What the looks reported was cut short, to leave room for the answer.")

        def read(reply: Reply) -> Verdict:
            calls, text = reply.message.calls, reply.message.text
            if not calls and reply.ending == "cut_off":
                raise ValueError("Call finish.")
            return self.conclude(read_action([Finish], calls[0]) if calls else Finish(answer=text))

        return await self.run.read(self._closing(), read, role="answer", final=True, model=self.model)

    def _offered(self) -> list[type[Looking | Finish]]:
        """There is no answer without a look, so that there are always frames to cite."""
        used = [look.tool for look in self.walk.looks]
        names = [name for name in TOOLS if getattr(self.settings, name)]
        if used.count("scan") == self.settings.scans:
            names.remove("scan")
        if self.model.small and self.settings.scan and not used:
            return [TOOLS["scan"]]
        may_finish = "stitch" in used if self.settings.verify else bool(used)
        tools = [TOOLS[name] for name in names]
        return [*tools, Finish] if may_finish else [*tools]

    def _request(self, offered: list[type[Looking | Finish]], *ending: Message) -> Request:
        table = [user(f"[Subject Registry]\n{self.memory}")] if self.memory.table else []
        messages = [*self._history, *table, *ending]
        return Request(messages, 400 if self.model.small else 1500, tools=list(map(self._tool, offered)))

    def _closing(self) -> Request:
        return self._request([Finish], user(_prompts("finish", run=self.run)))

    def _tool(self, action: type[Looking | Finish]) -> Tool:
        tool, run = as_tool(action), self.run
        if self.model.small and action is not Finish:
            return as_menu(tool, run.question.text, (run.start, run.end), self.walk.looks)
        if action is Finish and run.question.options:
            tool.parameters["properties"]["answer"] = {"type": "string", "enum": [*run.question.options]}
        return tool

    def _answer(self, reply: Reply, text: str) -> None:
        """Providers insist on a result for every call."""
        self._calls_left -= 1
        text += f"\n\nCalls left: {self._calls_left}. Frames left: {self.run.frames_left}."
        calls = reply.message.calls
        results = [tool_result(call, "Not run: make one call a turn.") for call in calls[1:]]
        self._history += [reply.message, tool_result(calls[0], text) if calls else user(text), *results]

    async def _new_cues(self, report: Report) -> list[Cue]:
        if not self.settings.subtitles:
            return []
        subtitles = await self.run.subtitles()
        cues = (cue for start, end, _ in report.look.pieces for cue in subtitles.between(start, end))
        return [cue for cue in dict.fromkeys(cues) if cue not in self._heard]
