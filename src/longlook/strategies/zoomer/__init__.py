"""VideoZoomer (arXiv 2512.22315): glance at the whole video, then zoom in time until the answer is seen."""

import asyncio
from contextlib import suppress
from functools import partial

from longlook import events
from longlook.models import Message, Reply
from longlook.run import InvalidReply, OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from, stated
from longlook.strategies.zoomer import wire
from longlook.strategies.zoomer.defaults import suited
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.review import citations, details
from longlook.strategies.zoomer.settings import Settings


async def zoomer(run: Run, settings: Settings) -> Verdict:
    episode = await _glance(run, suited(settings, run.model))
    with suppress(OutOfBudget, InvalidReply):
        await _zoom_until_answer(run, episode)
    verdict = _verdict(run, episode, episode.answer)
    forced = verdict is None
    verdict = verdict or await _force(run, episode) or await answer_from(run, episode.pictures)
    return verdict.with_details(**details(episode), forced=forced)


async def _zoom_until_answer(run: Run, episode: Episode) -> None:
    """The paper's loop: the model takes a turn, and the episode replies to a zoom with its clip."""
    while not episode.over:
        request = episode.request()
        if not await run.fits(request):
            events.notice("The model's context has no room for another turn, so it must answer now.")
            return
        await run.hold_back_for(episode.forcing_request())
        turn = await run.read(request, partial(_whole_turn, run.model.small), role="zoom")
        await asyncio.to_thread(episode.step, turn)
        if zoom := episode.turns[-1].zoom:
            events.emit("step", text="Zooming", start=max(run.start, zoom.start), end=min(run.end, zoom.end))


async def _glance(run: Run, settings: Settings) -> Episode:
    if not run.frames_left:
        raise run.ledger.refuse("frames")
    if run.frames_left < settings.most_frames:
        settings = settings.within(run.frames_left)
        events.notice(f"To keep within --max-frames, the glance has at most {settings.glance} frames.")
    moments = await run.search(run.question.text, settings.glance) if settings.index else []
    return await asyncio.to_thread(
        Episode,
        run.video,
        str(run.question),
        settings,
        span=(run.start, run.end),
        max_frames=run.frames_left,
        picks=[moment.position for moment in moments],
        subtitles=await run.subtitles() if settings.subtitles else None,
    )


def _whole_turn(small: bool, reply: Reply) -> Message:
    """A reply that was refused or cut off is no choice to stop zooming, so `run.read` asks again."""
    unfinished = reply.ending == "cut_off" and wire.read_answer(reply.message.text) is None
    if unfinished and not small:  # a small model would ramble on again
        raise ValueError("End your turn with a zoom or an answer.")
    return reply.message


async def _force(run: Run, episode: Episode) -> Verdict | None:
    request = episode.forcing_request()
    if not await run.can_afford(request, final=True):
        return None
    reply = await run.call(request, role="answer", final=True)
    answer = wire.read_forced(reply.message.text) if reply.ending == "finished" else None
    return _verdict(run, episode, answer)


def _verdict(run: Run, episode: Episode, answer: str | None) -> Verdict | None:
    with suppress(ValueError):
        return stated(run.question, answer or "", citations(episode))
    return None
