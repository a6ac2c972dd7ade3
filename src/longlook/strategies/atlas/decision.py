"""The Master's last call: the answer, from the evidence sheet alone."""

from functools import partial

from longlook import events
from longlook.models import Reply, Request
from longlook.run import Verdict
from longlook.run.answering import answer_from, looks
from longlook.run.replies import read_form
from longlook.strategies.atlas.forms import Decision
from longlook.strategies.atlas.grid import Grid
from longlook.strategies.atlas.memory import TILE, EvidenceSheet, Note, labelled
from longlook.strategies.atlas.search import Search

_LONGEST_NOTE = 800  # characters in its line of the legend


async def decide(search: Search) -> Verdict:
    """If the search found nothing, the root grid stands in for the evidence."""
    run, found = search.run, len(search.memory.notes)
    sheet = await search.evidence() or _as_evidence(search.root_grid)
    if found > len(sheet.notes):
        events.notice(f"The answer draws on the strongest {len(sheet.notes)} of {found} frames found.")
    if run.model.small:  # it makes more of single frames than of a sheet
        times = [note.time for note in sheet.notes.values()]
        return await answer_from(run, looks(await run.frames_at(times, size=TILE)))
    return await run.read(
        _request(search, sheet), partial(_verdict, search, sheet), role="master", final=True
    )


async def hold_back(search: Search) -> None:
    """Whatever the search spends, the decision can still be paid for."""
    run, root, notes = search.run, search.root_grid, search.most_notes
    if run.model.small:
        await run.hold_back(pictures=notes, size=TILE, frames=notes)
    else:
        longest = max(root.legend, "note " * (notes * _LONGEST_NOTE // 5), key=len)
        await run.hold_back_for(_request(search, EvidenceSheet({}, root.picture, longest)), frames=notes)


def _request(search: Search, sheet: EvidenceSheet) -> Request:
    task, order = search.text("task"), search.text("decide")
    return search.master_request(Decision, f"{task}\n\n", sheet.picture, f"\n{sheet.legend}\n\n{order}")


def _verdict(search: Search, sheet: EvidenceSheet, reply: Reply) -> Verdict:
    decision = read_form(Decision, reply)
    options, answer = search.run.question.options, (decision.answer or "").strip()
    letter = next((letter for number, letter in enumerate(options) if number == decision.choice), None)
    if not answer and decision.choice in (None, -1):
        return Verdict(f"Not found. {decision.reasoning}", status="not_found")
    if options and not letter:
        raise ValueError(f'"choice" must be the number of an option, from 0 to {len(options) - 1}.')
    if not (letter or answer):
        raise ValueError('Write your answer under "answer".')
    notes = labelled(decision.evidence, sheet.notes)
    if not notes:
        raise ValueError('List under "evidence" the labels of the frames that your answer rests on.')
    only_heard = all(note.basis == "subtitle" for note in notes)
    if only_heard and search.settings.subtitles != "lean":
        events.notice("The answer rests on subtitles alone. No frame confirms it.")
    return Verdict(
        options[letter] if letter else answer,
        letter,
        [(note.frame, note.description) for note in notes],
        details={"reasoning": decision.reasoning, "subtitles_alone": only_heard},
    )


def _as_evidence(root: Grid) -> EvidenceSheet:
    notes = {
        str(id): Note(cell.frame, cell.subtitle, 0, "from the overview of the whole video")
        for id, cell in root.live.items()
        if cell.frame
    }
    return EvidenceSheet(notes, root.picture, root.legend)
