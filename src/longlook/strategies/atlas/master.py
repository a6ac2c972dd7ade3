"""The model that sees the whole video: it plans, sends workers, weighs their evidence and decides."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from longlook import events, spans
from longlook.models import Part, Request, system, user
from longlook.prompts import Prompts
from longlook.run import Run, Verdict
from longlook.run.answering import answer_from, looks
from longlook.run.replies import Form, read_form
from longlook.strategies.atlas.environment import Environment
from longlook.strategies.atlas.forms import Decision, Plan, Probe, Range, Review
from longlook.strategies.atlas.frontier import Frontier
from longlook.strategies.atlas.grid import Grid, Region, joined
from longlook.strategies.atlas.memory import TILE, EvidenceSheet, Note
from longlook.strategies.atlas.small import rank_cells
from longlook.strategies.atlas.worker import Brief

T = TypeVar("T")

_prompts = Prompts(__file__)
_LONGEST_RANGE = 60
_LONGEST_NOTE = 800  # characters in its line of the legend
_FRAMES_PER_NOTE, _TOKENS_PER_NOTE = 8, 4000  # of the budget, so that most of it is left for searching


@dataclass(frozen=True)
class Analysis:
    answer: str
    rests_on: list[Note]
    confidence: float
    sufficient: bool
    places: list[Region]
    noise: list[Note]


class Master:
    def __init__(self, run: Run, env: Environment, frontier: Frontier) -> None:
        self._run, self._env, self._frontier = run, env, frontier
        self._settings = env.viewer.settings
        self.brief = Brief("bfs" if self._settings.mode == "bfs" else "dfs")
        self._root = self._masked = env.grid
        affordable = min(run.frames_left // _FRAMES_PER_NOTE, run.ledger.budget.tokens // _TOKENS_PER_NOTE)
        self._most_notes = max(1, min(3 if run.model.small else env.viewer.k**2, affordable))

    async def hold_back(self) -> None:
        """Whatever the search spends, the final decision can still be paid for."""
        run, notes = self._run, self._most_notes
        if run.model.small:
            return await run.hold_back(pictures=notes, size=TILE, frames=notes)
        legend = max(self._root.legend, "note " * (notes * _LONGEST_NOTE // 5), key=len)
        largest = EvidenceSheet({}, self._root.picture, legend)
        return await run.hold_back_for(self._final_request(largest), frames=notes)

    async def plan(self) -> None:
        """Turn the question into something to look for, and choose between DFS and BFS."""
        if not self._run.model.small:
            plan = await self._ask(self._request(Plan, self._text("plan")), Plan, lambda plan: plan)
            self.brief.task = plan.task.strip() if len(plan.task.strip()) >= 15 else ""
            if self._settings.mode == "auto" and plan.mode.strip().lower() == "bfs":
                self.brief.mode = "bfs"

    async def probe(self) -> list[Region]:
        """The open cells of the root grid that are worth a worker, best first."""
        if not (await self._open_cells()).live:
            return []
        most = len(self._root.cells) if self.brief.mode == "bfs" else self._settings.workers
        if self._run.model.small:
            return [self._place(id) for id in (await rank_cells(self._run, self._masked, "master"))[:most]]
        request = self._request(Probe, *await self._overview(await self._evidence()), self._text("probe"))
        return await self._ask(
            request, Probe, lambda probe: [self._place(pick.id) for pick in probe.top[:most]]
        )

    async def analyse(self) -> Analysis:
        """Whether the evidence is enough, where to look next, and what to erase."""
        sheet = await self._evidence()
        notes = sheet.notes if sheet else {}

        def read(review: Review) -> Analysis:
            return Analysis(
                answer=review.answer or "",
                rests_on=_named(review.evidence or list(notes), notes),
                confidence=review.confidence,
                sufficient=review.action == "FINAL_DECISION",
                places=[self._place(place) for place in review.explore[: self._settings.workers]],
                noise=_named([label for label in review.erase if label not in review.evidence], notes),
            )

        request = self._request(Review, *await self._overview(sheet), self._text("review"))
        return await self._ask(request, Review, read)

    async def decide(self) -> Verdict:
        """From the evidence sheet, or from the root grid if the search found nothing."""
        sheet = await self._evidence() or self._root_as_evidence()
        found = len(self._env.memory.notes)
        if found > len(sheet.notes):
            events.notice(f"The answer draws on the strongest {len(sheet.notes)} of {found} frames found.")
        if self._run.model.small:  # it makes more of single frames than of a sheet
            times = [note.time for note in sheet.notes.values()]
            return await answer_from(self._run, looks(await self._run.frames_at(times, size=TILE)))
        request = self._final_request(sheet)
        return await self._ask(request, Decision, lambda decision: self._verdict(decision, sheet), final=True)

    def _final_request(self, sheet: EvidenceSheet) -> Request:
        task, ask = self._text("task"), self._text("decide")
        return self._request(Decision, f"{task}\n\n", sheet.picture, f"\n{sheet.legend}\n\n{ask}")

    def _verdict(self, decision: Decision, sheet: EvidenceSheet) -> Verdict:
        options, answer = self._run.question.options, (decision.answer or "").strip()
        letter = dict(enumerate(options)).get(-1 if decision.choice is None else decision.choice)
        if not answer and decision.choice in (None, -1):
            return Verdict(f"Not found. {decision.reasoning}", status="not_found")
        if options and not letter:
            raise ValueError(f'"choice" must be the number of an option, from 0 to {len(options) - 1}.')
        if not (letter or answer):
            raise ValueError('Write your answer under "answer".')
        notes = _named(decision.evidence, sheet.notes)
        if not notes:
            raise ValueError('List under "evidence" the labels of the frames that your answer rests on.')
        only_heard = all(note.basis == "subtitle" for note in notes)
        if only_heard and self._settings.subtitles != "lean":
            events.notice("The answer rests on subtitles alone. No frame confirms it.")
        return Verdict(
            options[letter] if letter else answer,
            letter,
            [(note.frame, note.description) for note in notes],
            details={"reasoning": decision.reasoning, "subtitles_alone": only_heard},
        )

    async def _overview(self, sheet: EvidenceSheet | None) -> list[Part]:
        """How probes and analyses both begin. The root grid leads, as every question shares it."""
        env, grid = self._env, await self._open_cells()
        explored = joined(self._frontier.given)
        edges = [env.root.start, *(edge for span in explored for edge in span), env.root.end]
        gaps = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end - start > 5]
        share = spans.length(explored) / env.root.length
        evidence: list[Part] = (
            ["The evidence sheet:\n", sheet.picture, f"\n{sheet.legend}\n\n"] if sheet else []
        )
        return [
            grid.picture,
            f"\n{grid.legend}\n\n{self._text('task')}\n\n",
            *evidence,
            self._text("progress", explored=explored, gaps=gaps, share=share) + "\n\n",
        ]

    async def _open_cells(self) -> Grid:
        mask, is_open = self._env.viewer.masked, self._frontier.is_open
        self._masked = await asyncio.to_thread(mask, self._masked, lambda region: not is_open(region))
        return self._masked

    async def _evidence(self) -> EvidenceSheet | None:
        return await asyncio.to_thread(self._env.memory.sheet, self._most_notes)

    def _root_as_evidence(self) -> EvidenceSheet:
        notes = {
            str(id): Note(cell.frame, cell.subtitle, 0, "from the overview of the whole video")
            for id, cell in self._root.live.items()
            if cell.frame
        }
        return EvidenceSheet(notes, self._root.picture, self._root.legend)

    def _place(self, place: int | Range) -> Region:
        if isinstance(place, int):
            if place not in self._masked.live:
                raise ValueError(f"Cell {place} is not open. Use an id from the legend.")
            return self._masked.live[place].region
        root = self._env.root
        region = Region(max(place.start, root.start), min(place.end, root.end), depth=1)
        if not 0 < region.length <= _LONGEST_RANGE:
            raise ValueError(
                f"{place.start}-{place.end}s cannot be explored. A range lies between {root.start:.1f} and "
                f"{root.end:.1f}, and lasts up to {_LONGEST_RANGE} seconds."
            )
        return region

    def _text(self, name: str, **values: object) -> str:
        return _prompts(name, run=self._run, env=self._env, brief=self.brief, **values)

    def _request(self, form: type[Form], *parts: Part) -> Request:
        messages = [system(self._text("master")), user(*parts)]
        return Request(messages, max_tokens=1500, schema=form.model_json_schema())

    async def _ask(
        self, request: Request, form: type[Form], read: Callable[[Form], T], final: bool = False
    ) -> T:
        return await self._run.read(
            request, lambda reply: read(read_form(form, reply)), role="master", final=final
        )


def _named(labels: list[str], notes: dict[str, Note]) -> list[Note]:
    if unknown := [label for label in labels if label not in notes]:
        raise ValueError(f"No frame on the sheet is labelled {unknown[0]}. Use {', '.join(notes)}.")
    return [notes[label] for label in dict.fromkeys(labels)]
