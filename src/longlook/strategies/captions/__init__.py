"""The baseline that reads: caption every segment once, then answer from the text alone."""

from collections.abc import Sequence
from dataclasses import replace

from longlook import events
from longlook.models import Request, user
from longlook.run import Run, Verdict
from longlook.run.answering import stated
from longlook.strategies.captions.segments import Captions, Settings, prompts


async def captions(run: Run, settings: Settings) -> Verdict:
    written = Captions(
        run, settings, await run.open_model(settings.captioner) if settings.captioner else run.model
    )
    await run.hold_back_for(_request(run, [(0, "word " * settings.words)] * len(written.segments)))
    await written.write()
    kept = notes = sorted(note for note in written.texts.items() if note[1])
    if not notes and run.ledger.exhausted:
        raise run.ledger.refuse(run.ledger.exhausted)
    while len(kept) > 1 and not await run.can_afford(_request(run, kept), final=True):
        count = len(kept) * 3 // 4
        kept = [notes[n * len(notes) // count] for n in range(count)]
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
    return replace(verdict, details={"captions": len(kept), "reused": dict(written.reused)})


def _request(run: Run, notes: Sequence[tuple[float, str]]) -> Request:
    message = user(prompts("answer", captions=notes, question=run.question))
    if run.model.small and run.question.options:
        return Request([message], max_tokens=8, choices=list(run.question.options))
    return Request([message], max_tokens=400)
