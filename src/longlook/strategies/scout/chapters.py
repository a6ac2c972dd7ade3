"""Summaries with timed chapters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from longlook import looking
from longlook.models import Request, user
from longlook.prompts import Prompts
from longlook.run import OutOfBudget, Quote, Run, Verdict
from longlook.run.answer import Citation
from longlook.run.answering import looks
from longlook.strategies.scout.patience import Patience
from longlook.strategies.scout.settings import Settings
from longlook.times import format_time

_prompts = Prompts(__file__)
_CHAPTERS = 8
_HEARD = 15.0  # seconds of speech that go with each chapter's frame


def with_chapters(verdict: Verdict, chapters: Sequence[Citation]) -> Verdict:
    """Each chapter starts at what it cites, and its note is its title."""
    if not chapters:
        return verdict
    chapters = sorted(chapters, key=lambda chapter: chapter[0].position)
    lines = [f"{format_time(start.position, 0)} {title}" for start, title in chapters]
    return replace(
        verdict,
        text="\n".join([verdict.text, "", *lines]),
        cited=[
            *verdict.cited,
            *(c for c in chapters if all(c[0] is not cited for cited, _ in verdict.cited)),
        ],
        details={"chapters": [{"position": start.position, "title": title} for start, title in chapters]},
    )


async def summary(run: Run, settings: Settings, patience: Patience) -> Verdict:
    """A model that cannot plan describes evenly spread frames. What is said there is quoted as it is."""
    count = min(_CHAPTERS, run.frames_left, 1 + int((run.end - run.start) / _HEARD)) or 1
    chapters: list[Citation] = []
    with suppress(OutOfBudget):
        for picture in looks(looking.some(await run.sample(count, size=settings.size, how=settings.frames))):
            (frame,) = picture.frames
            reply = await run.call(Request([user(picture, _prompts("caption"))], 40), role="caption")
            title = reply.message.text.strip().partition(". ")[0].removesuffix(".")
            if said := await patience.words(
                "speech", (frame.position, min(run.end, frame.position + _HEARD))
            ):
                title = f"{Quote('speech', said[0].start, ' '.join(cue.text for cue in said))} {title}"
            if not chapters or chapters[-1][1] != title:
                chapters.append((frame, title))
    if not chapters:
        raise OutOfBudget(run.ledger.exhausted)
    return with_chapters(Verdict("At evenly spread times, the video shows:"), chapters)
