"""Whether a match of the search is what was asked about, by the search and the model together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from longlook.index import Moment
from longlook.models import Part, Picture, Request, user
from longlook.prompts import Prompts
from longlook.run import OutOfBudget, Quote, Run
from longlook.run.answer import Citation
from longlook.run.answering import looks
from longlook.strategies.scout.settings import Settings

_prompts = Prompts(__file__)
_SWAY = 10  # a small model's opinion is seldom strong enough to overturn longer odds than this
_TRUST = 0.8  # in a small model's bare yes or no, where its server gives no probability
_FOUND = 0.1  # odds below which most questions turn out to be about something that is not there


@dataclass(frozen=True)
class Checked:
    moment: Moment
    odds: float
    """That it is what was asked about."""
    cited: Citation

    @property
    def holds(self) -> bool:
        return self.odds >= _FOUND


class _Opinion(BaseModel):
    note: str
    matches: bool


@dataclass
class Checker:
    """A frame that is checked and then answered from is one look, and nothing is checked twice."""

    run: Run
    settings: Settings
    _pictures: dict[float, Picture] = field(default_factory=dict)
    _checked: dict[tuple[float, str], Checked] = field(default_factory=dict)

    async def picture(self, position: float) -> Picture:
        (picture,) = looks(await self.run.frames_at([self.inside(position)], size=self.settings.size))
        return self._pictures.setdefault(picture.frames[0].position, picture)

    async def affordable(self, positions: Sequence[float]) -> list[Picture]:
        """Those already shown, and the first of the rest that the budget has frames for. At least one."""
        pictures = list(dict.fromkeys([await self.picture(position) for position in positions]))
        new = [picture for picture in pictures if picture not in self.run.ledger.counted]
        return [picture for picture in pictures if picture not in new[self.run.frames_left :]] or pictures[:1]

    def inside(self, position: float) -> float:
        return min(max(position, self.run.start), self.run.end)

    async def check(self, moment: Moment, wanted: str) -> Checked:
        if (moment.position, wanted) not in self._checked:
            self._checked[moment.position, wanted] = await self._check(moment, wanted)
        return self._checked[moment.position, wanted]

    async def best_first(self, moments: Sequence[Moment], wanted: str) -> list[Checked]:
        """Matches too far behind the first to overtake it are not shown."""
        checked = []
        with suppress(OutOfBudget):
            for moment in moments[: max(1, self.run.frames_left)]:
                if _odds(moment.score) * _SWAY >= _odds(moments[0].score):
                    checked.append(await self.check(moment, wanted))
        return sorted(checked, key=lambda each: -each.odds)

    async def _check(self, moment: Moment, wanted: str) -> Checked:
        run, quote = self.run, Quote.of(moment) if moment.matched[0] != "picture" else None
        parts: list[Part] = []
        if quote is None:
            parts = [picture := await self.picture(moment.position)]
        shown = quote or picture.frames[0]
        message = user(*parts, _prompts("check", wanted=wanted, quote=quote, small=run.model.small))
        if not run.model.small:
            opinion = await run.fill(Request([message], max_tokens=200), _Opinion, role="check")
            return Checked(moment, (1 + moment.score) * opinion.matches, (shown, opinion.note))
        reply = await run.call(Request([message], max_tokens=8, choices=["Yes", "No"]), role="check")
        said_yes = reply.message.text.strip().lower().startswith("yes")
        yes = reply.scores.get("Yes", _TRUST if said_yes else 1 - _TRUST)
        return Checked(moment, _odds(moment.score) * _odds(yes), (shown, wanted))


def _odds(probability: float) -> float:
    return (probability + 1e-9) / (1 - probability + 1e-9)
