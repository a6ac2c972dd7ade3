"""A capable model chooses its own looks, and goes wide or deep as the evidence demands."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from longlook import events, extras
from longlook.errors import InputError
from longlook.models import Message, Part, Reply, Request, system, tool_result, user
from longlook.prompts import Prompts
from longlook.run import OutOfBudget, Run, Verdict
from longlook.run.replies import as_tool, read_action
from longlook.run.room import forget
from longlook.strategies.scout.desk import Desk
from longlook.strategies.scout.endings import Answer, NotFound
from longlook.strategies.scout.patience import Patience
from longlook.strategies.scout.settings import Settings
from longlook.strategies.scout.tools import LOOKS, Action, Look, Sheet, Transcript
from longlook.video import distinct

_prompts = Prompts(__file__)
_ENDINGS: list[type[Action]] = [Answer, NotFound]
_ACTIONS: list[type[Action]] = [*LOOKS, *_ENDINGS]
_OVERVIEW, _RECALLED = 16, 3  # frames
_LOOKS_AT_ONCE = 8
_BRIEF = 3000  # characters of speech that cost less than a turn spent asking for them


class CannotPlan(Exception):
    """There is no room for a planner's conversation, though there may be for the routine's small calls."""


async def plan(run: Run, settings: Settings) -> Verdict:
    desk = Desk(run, settings, Patience(run, settings.patience))
    history = await _opening(desk)
    with suppress(OutOfBudget):
        for turns_left in reversed(range(1, settings.turns)):
            while not await run.fits(_request(history)) and forget(history):
                pass
            await run.hold_back_for(_closing(history))
            if settings.plan is None and run.frames_left:
                await _check_room(run, history, first=not run.usage.model_calls)
            message, chosen = await run.read(_request(history), partial(_read, desk), role="plan")
            if isinstance(chosen, list):
                results = [await _take(desk, look) for look in chosen]
            elif chosen[1] or not desk.patience.may_go_on():
                return chosen[0]
            else:
                run.propose(chosen[0])
                await desk.patience.go_on(4)  # each further round costs calls
                results = [[_prompts("go-on", complete=not desk.patience.unfinished)]]
            results[-1].append(f"\nLeft: {turns_left} turns, {desk.frames_left} frames{_money_left(run)}.")
            history += [
                message,
                *(tool_result(c, *parts) for c, parts in zip(message.calls, results, strict=True)),
            ]
            if run.ledger.exhausted:
                break
    while not await run.can_afford(_closing(history), final=True) and forget(history):
        pass
    return await run.read(_closing(history), partial(_read_ending, desk), role="answer", final=True)


async def _opening(desk: Desk) -> list[Message]:
    """The last answer's evidence or else an overview, and the speech if there is little of it."""
    run, parts = desk.run, []
    short = not desk.settings.searches(run.end - run.start)
    if not (short or extras.is_installed("local")):
        events.notice("Without the `local` extra, only subtitles can be searched.")
    # Most of a tight budget is kept for what a search turns up.
    count = min(_OVERVIEW, desk.allow(_OVERVIEW * 4) // (2 if short else 4))
    recalled = [position for position in run.question.last_evidence if run.start <= position <= run.end]
    if count and recalled:
        frames = await run.frames_at(recalled[: min(count, _RECALLED)], size=desk.settings.size)
        parts += ["At the last answer's evidence:", *desk.pictures(distinct(frames))]
    elif count:
        parts += ["Overview. ", *await Sheet(start=run.start, end=run.end, count=count).take(desk)]
    subtitles = [] if short else await run.known.whole_speech()
    if short or 0 < sum(len(cue.text) for cue in subtitles) <= _BRIEF:
        subtitles = []
        parts += ["\nSpeech:\n", *await Transcript(start=run.start, end=run.end).take(desk)]
    question = _prompts(
        "question", run=run, turns=desk.settings.turns, frames=desk.frames_left, lines=len(subtitles)
    )
    return [
        system(_prompts("planner", searchable=extras.is_installed("local"))),
        user(*parts, f"\n\n{question}"),
    ]


async def _check_room(run: Run, history: Sequence[Message], first: bool) -> None:
    if not await run.fits(_request(history)):
        tokens = run.model.limits.context_tokens
        raise CannotPlan(f"A context of {tokens:,} tokens is too short for the model to plan its looks")
    if first and run.ledger.seconds_left() > 0 and not await run.can_afford(_request(history)):
        raise CannotPlan("The budget is too small for this model to plan its looks")


def _money_left(run: Run) -> str:
    limit = run.ledger.budget.cost
    return "" if limit is None else f", ${limit - run.ledger.spent.cost_usd:.3f} of ${limit:g}"


def _request(history: Sequence[Message]) -> Request:
    return Request(list(history), 2000, tools=[as_tool(action) for action in _ACTIONS])


def _closing(history: Sequence[Message]) -> Request:
    last = user("No more looks are possible. End now with what you have, and say what remains unchecked.")
    return Request([*history, last], 1500, tools=[as_tool(ending) for ending in _ENDINGS])


def _read(desk: Desk, reply: Reply) -> tuple[Message, list[Look] | tuple[Verdict, bool]]:
    """The looks that a reply asks for, or its verdict and whether that is sure."""
    calls = reply.message.calls
    if not 1 <= len(calls) <= _LOOKS_AT_ONCE:
        raise ValueError(f"Reply with tool calls, {_LOOKS_AT_ONCE} at most.")
    match [read_action(_ACTIONS, call) for call in calls]:
        case [Answer() as answer]:
            return reply.message, (answer.verdict(desk), answer.sure)
        case [NotFound() as not_found]:
            return reply.message, (not_found.verdict(desk), False)
        case actions:
            looks = [action for action in actions if isinstance(action, Look)]
            if len(looks) < len(actions):
                raise ValueError("Either look or end, not both in one turn.")
            return reply.message, looks


def _read_ending(desk: Desk, reply: Reply) -> Verdict:
    _, chosen = _read(desk, reply)
    if isinstance(chosen, list):
        raise ValueError("Call answer or not_found.")
    return chosen[0]


async def _take(desk: Desk, look: Look) -> list[Part]:
    try:
        return await look.take(desk)
    except InputError as error:
        return [f"Error: {error}"]
    except OutOfBudget:
        return ["Not taken: no frames are left."]
