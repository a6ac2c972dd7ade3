"""The looks that have been made, and making the next: its frames are sampled and shown to observers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from longlook import events
from longlook.background import together
from longlook.models import Picture
from longlook.run import Run
from longlook.run.answering import UNCITED, looks
from longlook.strategies.lenswalk.looks import Look, Piece
from longlook.strategies.lenswalk.observer import Finding, Observer
from longlook.strategies.lenswalk.patterns import pattern
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import Looking
from longlook.video import Frame

_NO_LIMIT = 10**9
_DOING = {"scan": "Scanning", "focus": "Looking closely", "stitch": "Comparing moments"}


@dataclass(frozen=True)
class Report:
    number: int
    wanted: Look
    look: Look
    """As it was made, which is with fewer frames if the budget was short."""
    findings: list[Finding]
    repeats: int | None
    """The number of an earlier look at the same frames."""

    def settles(self, query: str) -> bool:
        return _words(query) == _words(self.look.query) and all(finding.shown for finding in self.findings)


class Walk:
    def __init__(self, run: Run, settings: Settings) -> None:
        self.reports: list[Report] = []
        self._run, self._settings = run, settings
        self._pictures: dict[object, list[Picture]] = {}  # a picture that is sent again counts no frames

    @property
    def looks(self) -> list[Look]:
        return [report.look for report in self.reports]

    async def observe(self, action: Looking) -> Report:
        """A repeated look reuses its frames, and with the same query its findings too."""
        run, within = self._run, (self._run.start, self._run.end)
        wanted = action.plan(within, self._settings, _NO_LIMIT)
        earlier = [report for report in self.reports if report.wanted.samples_as(wanted)]
        if earlier:
            look = replace(earlier[0].look, query=action.query)
        elif run.frames_left:
            look = action.plan(within, self._settings, run.frames_left)
        else:
            raise run.ledger.refuse("frames")
        known = next((report.findings for report in earlier if report.settles(look.query)), None)
        findings = known or await self._findings(look)
        if not any(finding.shown for finding in findings):
            raise ValueError(findings[0].text)
        repeats = earlier[0].number if earlier else None
        self.reports.append(Report(len(self.reports) + 1, wanted, look, findings, repeats))
        return self.reports[-1]

    def citations(self, numbers: Sequence[int]) -> list[tuple[Frame, str]]:
        """The frames that observers picked in these looks, or else in any. Failing that, a whole look."""
        named = [self.reports[n - 1] for n in numbers if 1 <= n <= len(self.reports)]
        reports = named or self.reports[::-1]
        cited = [(frame, f.text) for report in reports for f in report.findings for frame in f.key_frames]
        cited = cited or [(frame, UNCITED) for finding in reports[0].findings for frame in finding.shown]
        distinct: dict[float, tuple[Frame, str]] = {}
        for frame, note in cited:
            distinct.setdefault(frame.position, (frame, note))
        return list(distinct.values())

    def details(self) -> dict[str, Any]:
        return {
            "pattern": pattern(self.looks),
            "looks": [
                {"tool": look.tool, "query": look.query, "spans": look.targets, "frames": look.frames}
                for look in self.looks
            ],
            "repeats": sum(report.repeats is not None for report in self.reports),
        }

    async def _findings(self, look: Look) -> list[Finding]:
        """A scan has an observer for each slice, and the other tools one in all."""
        events.emit("step", text=_DOING[look.tool], start=look.span[0], end=look.span[1])
        observer = Observer(self._run, self._settings, look)

        async def observed(pieces: Sequence[Piece]) -> list[Finding]:
            pictures = chain.from_iterable(await together(*(self._sample(look, piece) for piece in pieces)))
            distinct = {picture.frames[0].position: picture for picture in pictures}
            return await observer.describe((pieces[0].start, pieces[-1].end), list(distinct.values()))

        groups = [(piece,) for piece in look.pieces] if look.tool == "scan" else [look.pieces]
        return list(chain.from_iterable(await together(*map(observed, groups))))

    async def _sample(self, look: Look, piece: Piece) -> list[Picture]:
        size = self._settings.scan_size if look.tool == "scan" else self._settings.size
        if (key := (look.tool, look.pieces, piece)) not in self._pictures:
            start, end, count = piece
            if self._settings.frames == "fast":
                frames = await self._run.sample(count, (start, end), size=size)
            else:
                times = [start + (end - start) * n / count for n in range(count)]
                frames = await self._run.frames_at(times, size=size)
            self._pictures[key] = looks(frames)
        return self._pictures[key]


def _words(query: str) -> list[str]:
    return query.casefold().rstrip("?. ").split()
