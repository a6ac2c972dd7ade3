"""VideoZoomer (arXiv 2512.22315): glance at the whole video, then zoom in time until the answer is seen."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from longlook import events
from longlook.run import OutOfBudget, Run, Verdict
from longlook.run.answering import answer_from, stated
from longlook.strategies.zoomer import wire
from longlook.strategies.zoomer.defaults import suited
from longlook.strategies.zoomer.episode import Episode
from longlook.strategies.zoomer.review import citations, details
from longlook.strategies.zoomer.settings import Settings


async def zoomer(run: Run, settings: Settings) -> Verdict:
    episode = await _begin(run, suited(settings, run.model))
    with suppress(OutOfBudget):
        while not episode.over and await run.fits(request := episode.request()):
            await run.hold_back_for(episode.forcing_request())
            reply = await run.call(request, role="zoom")
            await asyncio.to_thread(episode.step, reply.message)
        if not episode.over:
            events.notice("The model's context has no room for another turn, so it must answer now.")
    verdict = _verdict(run, episode, episode.answer)
    forced = verdict is None
    verdict = verdict or await _force(run, episode) or await answer_from(run, episode.pictures)
    return replace(verdict, details=verdict.details | details(episode) | {"forced": forced})


async def _begin(run: Run, settings: Settings) -> Episode:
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


async def _force(run: Run, episode: Episode) -> Verdict | None:
    request = episode.forcing_request()
    if not await run.can_afford(request, final=True):
        return None
    reply = await run.call(request, role="answer", final=True)
    return _verdict(
        run, episode, wire.read_forced(reply.message.text) if reply.ending == "finished" else None
    )


def _verdict(run: Run, episode: Episode, answer: str | None) -> Verdict | None:
    with suppress(ValueError):
        return stated(run.question, answer or "", citations(episode))
    return None
