"""Whether a match of the search is what was asked about, by the search and the model together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from longlook.index import Moment
from longlook.models import Picture, Request, user
from longlook.prompts import Prompts
from longlook.run import OutOfBudget, Quote, Run
from longlook.run.answer import Citation
from longlook.run.answering import in_order, labelled
from longlook.strategies.scout import kinds
from longlook.strategies.scout.settings import Settings
from longlook.video import Frame

_prompts = Prompts(__file__)
_REACH = 20.0  # seconds on each side of a moment's best frame that a close look covers
_SWAY = 7  # the odds of a small model's yes are seldom longer
_TRUST = 0.8  # in a small model's bare yes or no, where its server gives no probability
_FOUND = 0.1  # odds below which most questions turn out to be about something that is not there


@dataclass(frozen=True)
class Checked:
    moment: Moment
    odds: float
    """That it is what was asked about."""
    cited: Citation
    near: bool = False
    """It is the right kind of thing, and fails at most on a detail."""

    @property
    def holds(self) -> bool:
        return self.odds >= _FOUND


class _Opinion(BaseModel):
    note: str
    matches: bool
    near: bool = False


class _Comparison(BaseModel):
    same: bool


@dataclass
class Checker:
    """A frame that is checked and then answered from is one look, and nothing is checked twice."""

    run: Run
    settings: Settings
    scores: bool = False
    """Whether the model has shown that it gives probabilities."""
    _pictures: dict[float, Picture] = field(default_factory=dict)
    _checked: dict[tuple[float, str], Checked] = field(default_factory=dict)

    async def picture(self, position: float) -> Picture:
        """The first is the likeliest, so later ones only get a glance, unless there is writing to read."""
        (frame,) = await self.run.frames_at([self.run.inside(position)], size=self.settings.size)
        glance = bool(self._pictures) and not kinds.WRITING.search(self.run.question.text)
        return self._pictures.setdefault(frame.position, Picture(frame.image, [frame], glance))

    async def affordable(self, positions: Sequence[float]) -> list[Picture]:
        """Those already shown, and the first of the rest that the budget has frames for. At least one."""
        pictures = list(dict.fromkeys([await self.picture(position) for position in positions]))
        new = [picture for picture in pictures if picture not in self.run.ledger.counted]
        return [picture for picture in pictures if picture not in new[self.run.frames_left :]] or pictures[:1]

    async def check(self, moment: Moment, wanted: str) -> Checked:
        if (moment.position, wanted) not in self._checked:
            self._checked[moment.position, wanted] = await self._check(moment, wanted)
        return self._checked[moment.position, wanted]

    async def best_first(self, moments: Sequence[Moment], wanted: str) -> list[Checked]:
        """Matches too far behind the best so far to overtake it are not shown."""
        checked: list[Checked] = []
        with suppress(OutOfBudget):
            for moment in moments[: max(1, self.run.frames_left)]:
                if all(_odds(moment.score) * _SWAY >= each.odds for each in checked):
                    checked.append(await self.check(moment, wanted))
        return sorted(checked, key=lambda each: -each.odds)

    async def are_one(self, first: Checked, second: Checked, wanted: str) -> bool:
        """Whether neighbours are one occurrence. A small model cannot tell, and its notes never differ."""
        notes = first.cited[1], second.cited[1]
        if notes[0] == notes[1]:
            return True
        frames = [each.cited[0] for each in (first, second) if isinstance(each.cited[0], Frame)]
        pictures = [await self.picture(frame.position) for frame in frames]
        message = user(*pictures, _prompts("same", wanted=wanted, notes=notes))
        return (await self.run.fill(Request([message], max_tokens=50), _Comparison, role="check")).same

    async def _check(self, moment: Moment, wanted: str) -> Checked:
        run, quote = self.run, Quote.of(moment) if moment.matched[0] != "picture" else None
        # One frame does not tell coming from going, and a number may only show a second later.
        pictures = [] if quote else await self.affordable(around(moment, 1 if run.model.small else 3))
        shown = quote or pictures[0].frames[0]
        prompt = _prompts("check", wanted=wanted, quote=quote, small=run.model.small, frames=len(pictures))
        message = user(*labelled(run, in_order(pictures)), prompt if run.model.small else f"\n{prompt}")
        if not run.model.small:
            opinion = await run.fill(Request([message], max_tokens=200), _Opinion, role="check")
            for picture in pictures[1 if opinion.matches else 0 :]:  # a long list would hold gigabytes
                self._pictures.pop(picture.frames[0].position, None)
            return Checked(moment, (1 + moment.score) * opinion.matches, (shown, opinion.note), opinion.near)
        reply = await run.call(Request([message], max_tokens=8, choices=["Yes", "No"]), role="check")
        self.scores = bool(reply.scores)
        said_yes = reply.message.text.strip().lower().startswith("yes")
        yes = reply.scores.get("Yes", _TRUST if said_yes else 1 - _TRUST)
        return Checked(moment, _odds(moment.score) * _odds(yes), (shown, wanted))


def around(moment: Moment, count: int = 3) -> list[float]:
    """The position of the moment's best frame, then others spread over the rest of it."""
    start, end = max(moment.start, moment.time - _REACH), min(moment.end, moment.time + _REACH)
    times = [start + (end - start) * (n + 0.5) / count for n in range(count)]
    times.remove(min(times, key=lambda time: abs(time - moment.time)))
    return [moment.position, *(moment.position - moment.time + time for time in times)]


def _odds(probability: float) -> float:
    return (probability + 1e-9) / (1 - probability + 1e-9)
