"""The baseline that reads: caption every segment once, then answer from the text alone."""

from collections.abc import Sequence
from functools import partial

from longlook import events
from longlook.models import Request, user
from longlook.run import Run, Verdict
from longlook.run.answering import stated
from longlook.run.room import thinned
from longlook.strategies.captions.segments import Captions, Settings, prompts


async def captions(run: Run, settings: Settings) -> Verdict:
    captioner = await run.open_model(settings.captioner) if settings.captioner else run.model
    written = Captions(run, settings, captioner)
    await run.hold_back_for(_request(run, [(0, "word " * settings.words)] * len(written.segments)))
    await written.write()
    notes = sorted((start, text) for start, text in written.texts.items() if text)
    if not notes and run.ledger.exhausted:
        raise run.ledger.refuse(run.ledger.exhausted)
    kept = await thinned(run, notes, partial(_request, run))
    if len(kept) < len(written.segments):
        events.notice(
            f"The answer rests on captions of only {len(kept)} of {len(written.segments)} segments."
        )
    verdict = await run.read(
        _request(run, kept),
        lambda reply: stated(run.question, reply.message.text, ()),
        role="answer",
        final=True,
        choices=list(run.question.options),
    )
    return verdict.with_details(captions=len(kept), reused=dict(written.reused))


def _request(run: Run, notes: Sequence[tuple[float, str]]) -> Request:
    message = user(prompts("answer", captions=notes, question=run.question))
    if run.model.small and run.question.options:
        return Request([message], max_tokens=8, choices=list(run.question.options))
    return Request([message], max_tokens=400)
