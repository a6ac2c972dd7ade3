"""Which of several matches a question is about, by the search and a small model together."""

from contextlib import suppress

from longlook.index import Moment
from longlook.models import Picture, Request, user
from longlook.prompts import Prompts
from longlook.run import OutOfBudget, Run
from longlook.run.answering import looks

_prompts = Prompts(__file__)
_SWAY = 10  # a small model's opinion is seldom strong enough to overturn longer odds than this


async def likeliest(run: Run, moments: list[Moment], size: int) -> tuple[Moment, Picture]:
    """With its best frame. Matches too far behind the first to overtake it are not shown."""
    rivals = [moment for moment in moments if _odds(moment.score) * _SWAY >= _odds(moments[0].score)]
    pictures = looks(await run.frames_at([moment.position for moment in rivals], size=size))
    odds = []
    if len(rivals) > 1:
        with suppress(OutOfBudget):
            for moment, picture in zip(rivals, pictures, strict=True):
                odds.append(_odds(moment.score) * _odds(await _shows_it(run, picture)))
    best = odds.index(max(odds)) if odds else 0
    return rivals[best], pictures[best]


async def _shows_it(run: Run, picture: Picture) -> float:
    request = Request([user(picture, _prompts("check", run=run))], max_tokens=8, choices=["Yes", "No"])
    reply = await run.call(request, role="check")
    return reply.scores.get("Yes", float(reply.message.text.strip().lower().startswith("yes")))


def _odds(probability: float) -> float:
    return (probability + 1e-9) / (1 - probability + 1e-9)
