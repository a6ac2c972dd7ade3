"""The subject table: who and what has been seen, and when."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from longlook.models import Model, Request, user
from longlook.prompts import Prompts
from longlook.run import InvalidReply, Run
from longlook.run.replies import read_form
from longlook.strategies.lenswalk.looks import written
from longlook.strategies.lenswalk.walk import Report

MOST_SUBJECTS = 15
Table = dict[str, dict[str, list[str]]]

_prompts = Prompts(__file__)
# Models also write a lone string for a list, and a pair of numbers for an interval.
_Texts = Annotated[list[str], BeforeValidator(lambda v: list(map(str, v if isinstance(v, list) else [v])))]


class _Subject(BaseModel):
    description: _Texts
    appeared_intervals: _Texts = []


class _Update(BaseModel):
    updated_subject_registry: dict[str, _Subject]


@dataclass
class Memory:
    run: Run
    model: Model
    table: Table = field(default_factory=dict)
    """The most recently seen subjects come first."""

    def __str__(self) -> str:
        return json.dumps(self.table, ensure_ascii=False)

    async def update(self, reports: Sequence[Report]) -> None:
        """Have the model merge in the newest report's subjects. If it cannot, the table stays as it was."""
        *earlier, newest = reports
        seen = {written(finding.span): finding.subjects for finding in newest.findings if finding.subjects}
        if not seen or any(report.findings is newest.findings for report in earlier):
            return
        subjects = json.dumps(seen, ensure_ascii=False)
        text = _prompts(
            "memory", run=self.run, table=self, reports=reports, seen=subjects, most=MOST_SUBJECTS
        )
        request, read = Request([user(text)], max_tokens=3000), partial(read_form, _Update)
        with suppress(InvalidReply):
            if await self.run.fits(request, model=self.model):
                update = await self.run.read(request, read, role="memory", model=self.model)
                self.table = capped(self.table, update.model_dump()["updated_subject_registry"])


def capped(old: Table, new: Table) -> Table:
    """The new table, cut to size. Subjects that have just changed stay, then the most recent of the rest."""
    changed = [name for name in new if new[name] != old.get(name)]
    unchanged = [name for name in old if new.get(name) == old[name]]
    return {name: new[name] for name in [*changed, *unchanged][:MOST_SUBJECTS]}
