"""Carries out a look: samples its frames and has a model, which knows only the query, describe them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from pydantic import BaseModel

from longlook import events
from longlook.background import together
from longlook.models import ModelError, Part, PassingError, Picture, Reply, Request, user
from longlook.prompts import Prompts
from longlook.run import InvalidReply, OutOfBudget, Run
from longlook.run.answering import UNCITED, looks
from longlook.run.replies import read_form
from longlook.spans import Span
from longlook.strategies.lenswalk.looks import Look, Piece
from longlook.strategies.lenswalk.settings import Settings
from longlook.strategies.lenswalk.tools import Looking, written
from longlook.video import Frame

_prompts = Prompts(__file__)
_NO_LIMIT = 10**9


class _Said(BaseModel):
    observation: str
    key_frames: list[int] | None = None
    subject_registry: object = None


@dataclass(frozen=True)
class Finding:
    """One observer's account of one stretch."""

    span: Span
    text: str
    shown: Sequence[Frame] = ()
    key_frames: Sequence[Frame] = ()
    subjects: object = None

    def __str__(self) -> str:
        return f"{written(self.span)}: {' '.join(self.text.split())}"


@dataclass(frozen=True)
class Report:
    number: int
    look: Look
    findings: list[Finding]
    repeats: int | None = None
    """The number of an earlier look at the same frames."""
    thinned: bool = False
    """The run's budget allowed fewer frames than the tool's cap."""

    def settles(self, query: str) -> bool:
        return _words(query) == _words(self.look.query) and all(finding.shown for finding in self.findings)


@dataclass
class Observer:
    run: Run
    settings: Settings
    reports: list[Report] = field(default_factory=list)
    _by_request: dict[object, list[Report]] = field(default_factory=dict)
    _pictures: dict[object, list[Picture]] = field(default_factory=dict)

    async def observe(self, action: Looking) -> Report:
        """A repeated look reuses its frames, and with the same query its findings too."""
        within = (self.run.start, self.run.end)
        look = wanted = action.plan(within, self.settings, _NO_LIMIT)
        earlier = self._by_request.setdefault((wanted.tool, wanted.pieces), [])
        if earlier:
            look = replace(earlier[0].look, query=action.query)
        elif not self.run.frames_left:
            raise self.run.ledger.refuse("frames")
        elif wanted.frames > self.run.frames_left:
            look = action.plan(within, self.settings, self.run.frames_left)
        known = [report.findings for report in earlier if report.settles(look.query)]
        findings = known[0] if known else await self._findings(look)
        if not any(finding.shown for finding in findings):
            raise ValueError(findings[0].text)
        repeats = earlier[0].number if earlier else None
        report = Report(len(self.reports) + 1, look, findings, repeats, look.frames < wanted.frames)
        earlier.append(report)
        self.reports.append(report)
        return report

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

    async def _findings(self, look: Look) -> list[Finding]:
        async def observed(pieces: Sequence[Piece]) -> list[Finding]:
            pictures = chain.from_iterable(await together(*(self._sample(look, piece) for piece in pieces)))
            distinct = {picture.frames[0].position: picture for picture in pictures}
            return await self._describe(look, (pieces[0].start, pieces[-1].end), list(distinct.values()))

        groups = [(piece,) for piece in look.pieces] if look.tool == "scan" else [look.pieces]
        return list(chain.from_iterable(await together(*map(observed, groups))))

    async def _sample(self, look: Look, piece: Piece) -> list[Picture]:
        size = self.settings.scan_size if look.tool == "scan" else self.settings.size
        if (key := (look.tool, look.pieces, piece)) not in self._pictures:
            start, end, count = piece
            if self.settings.frames == "fast":
                frames = await self.run.sample(count, (start, end), size=size)
            else:
                times = [start + (end - start) * n / count for n in range(count)]
                frames = await self.run.frames_at(times, size=size)
            self._pictures[key] = looks(frames)
        return self._pictures[key]

    async def _describe(self, look: Look, span: Span, pictures: list[Picture]) -> list[Finding]:
        frames = [picture.frames[0] for picture in pictures]
        if not frames:
            return [Finding(span, "Not observed: no frame can be read here.")]
        request = self._request(look, span, pictures)
        if len(frames) > 1 and not await self.run.fits(request):
            events.emit(
                "fitted", text=f"A look of {len(frames)} frames is split, as one request holds fewer."
            )
            half = len(frames) // 2
            cut = frames[half].position
            halves = ((span[0], cut), pictures[:half]), ((cut, span[1]), pictures[half:])
            return list(chain.from_iterable(await together(*(self._describe(look, *h) for h in halves))))
        try:
            read = partial(_finding, span, frames, self.run.model.small)
            return [await self.run.read(request, read, role="observe")]
        except InvalidReply:
            events.notice(f"{written(span)} was not observed: the observer's replies were unusable.")
            return [Finding(span, "Not observed: the observer gave no usable reply.")]
        except OutOfBudget:
            return [Finding(span, "Not observed: the budget ran out.")]
        except ModelError as error:
            if not isinstance(error.__cause__, PassingError):
                raise
            events.notice(f"{written(span)} was not observed. {error}")
            return [Finding(span, "Not observed: the observer did not reply.")]

    def _request(self, look: Look, span: Span, pictures: list[Picture]) -> Request:
        values = {
            "look": look,
            "span": written(span),
            "settings": self.settings,
            "small": self.run.model.small,
        }
        opening, closing = _prompts("observe", **values), _prompts("report", **values)
        message = user(opening, *self._anchored(look, span, pictures), f"\n\n{closing}")
        return Request([message], self.settings.reply_tokens, temperature=0.2)

    def _anchored(self, look: Look, span: Span, pictures: list[Picture]) -> list[Part]:
        """Numbers let the observer pick frames while code keeps their times."""
        parts: list[Part] = []
        anchors, width, last_bin = self.settings.anchors, look.bin_seconds, None
        for number, picture in enumerate(pictures, 1):
            time = picture.frames[0].position
            start = span[0] + width * math.floor(max(0, time - span[0]) / width)
            if anchors == "bins" and start != last_bin:
                parts.append(f"\nSeconds {written((start, min(start + width, span[1])))}:")
            parts += [f"\nFrame {number}, at {time:.2f} s:" if anchors == "frames" else f"\nFrame {number}:"]
            parts.append(picture)
            last_bin = start
        return parts


def _finding(span: Span, frames: list[Frame], small: bool, reply: Reply) -> Finding:
    try:
        said = read_form(_Said, reply)
    except ValueError:
        if reply.ending == "cut_off" and not small:  # a small one rambles on, and would do so again
            raise
        return Finding(span, reply.message.text.strip() or "The observer said nothing.", frames)
    picked = [frames[n - 1] for n in said.key_frames or () if 1 <= n <= len(frames)]
    return Finding(span, said.observation, frames, picked, said.subject_registry)


def _words(query: str) -> list[str]:
    return query.casefold().rstrip("?. ").split()
