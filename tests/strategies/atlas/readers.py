"""Stand-ins for a capable model. They know nothing but the pixels and the text of each prompt."""

import json
import re
from typing import NamedTuple

import numpy as np

from longlook.models import Message, ToolCall
from tests.fakes import colours_in
from tests.models.hosted.wires import Call, Prompt

_CELL = re.compile(r"^#(\d+) @([\d.]+)s \(([\d.]+)-([\d.]+)s(, cannot be opened)?\)(.*)", re.MULTILINE)
_NOTE = re.compile(r"^\[([A-Z]+)\] @([\d.]+)s(.*)", re.MULTILINE)


class Cell(NamedTuple):
    id: int
    time: float
    span: str
    opens: bool
    subtitle: str
    colour: str | None


class Note(NamedTuple):
    letter: str
    time: float
    line: str
    colour: str | None


def tiles(sheet):
    """Cut along the grey lines, as an eye would."""
    grey = abs(np.asarray(sheet.convert("L"), int) - 96) < 14
    across, down = np.flatnonzero(grey[0]), np.flatnonzero(grey.mean(axis=1) > 0.95)
    width, height = [*across, sheet.width][0], [*down, sheet.height][0]
    return [
        sheet.crop((left, top, left + width, top + height))
        for top in range(0, sheet.height, height + 2)
        for left in range(0, sheet.width, width + 2)
    ]


def colour_of(image):
    return next(iter(colours_in(image)), None)


def cells_in(prompt):
    lines = _CELL.findall(prompt.text)
    cut = tiles(prompt.pictures[0]) if lines else []
    return [
        Cell(int(id), float(time), f"{start}-{end}s", not closed, subtitle, colour_of(cut[int(id)]))
        for id, time, start, end, closed, subtitle in lines
    ]


def notes_in(prompt):
    lines = _NOTE.findall(prompt.text)
    cut = tiles(prompt.pictures[-1]) if lines else []
    return [
        Note(letter, float(time), line, colour_of(cut[n])) for n, (letter, time, line) in enumerate(lines)
    ]


def kind_of(prompt):
    if prompt.tools:
        return "work"
    marks = {'"choice"': "decide", '"erase"': "review", '"top"': "probe", '"mode"': "plan"}
    return next(kind for mark, kind in marks.items() if mark in prompt.text)


def as_prompt(request):
    parts = [part for message in request.messages for part in message.parts]
    return Prompt([getattr(part, "image", part) for part in parts], [tool.name for tool in request.tools])


def keep(cell, **fields):
    return Call("ADD_TO_SCRATCHPAD", {"items": [{"timestamp": cell.time, "confidence": 0.9} | fields]})


def has_kept(prompt, cell):
    return re.search(rf"(Kept|Did not keep) @{re.escape(str(cell.time))}s", prompt.text)


class Spotter:
    """Names the colours that appear, in order. It is hasty: any evidence at all satisfies it."""

    def __call__(self, request):
        """As `FakeModel` calls it."""
        said = self.answer(as_prompt(request))
        calls = [said] if isinstance(said, Call) else said
        if isinstance(said, str):
            return said
        return Message("assistant", calls=[ToolCall(c.name, json.dumps(c.arguments), c.id) for c in calls])

    def answer(self, prompt):
        """As `Server` calls it."""
        said = getattr(self, kind_of(prompt))(prompt)
        return json.dumps(said) if isinstance(said, dict) else said

    def plan(self, prompt):
        return {"task": "Look for coloured squares.", "mode": "bfs" if "what order" in prompt.text else "dfs"}

    def probe(self, prompt):
        cells = cells_in(prompt)
        likely = [cell for cell in cells if cell.subtitle] or [cell for cell in cells if cell.colour] or cells
        return {"top": [{"id": cell.id} for cell in likely]}

    def work(self, prompt):
        cells = cells_in(prompt)
        seen, heard = ([cell for cell in cells if getattr(cell, sense)] for sense in ("colour", "subtitle"))
        if seen and not has_kept(prompt, seen[0]):
            return keep(seen[0], description="a square")
        if heard and not seen and not has_kept(prompt, heard[0]):
            return keep(heard[0], basis="subtitle")
        return Call("FINISHED", {})

    def review(self, prompt):
        return self.decide(prompt) | {"confidence": 0.85, "action": "FINAL_DECISION"}

    def decide(self, prompt):
        notes = notes_in(prompt)
        seen = [note for note in notes if note.colour]
        said = [note.colour for note in seen] or [re.findall(r'Subtitle: "(\w+)', n.line)[0] for n in notes]
        answer = " then ".join(dict.fromkeys(said)) or None
        option = re.search(rf"^Option (\d+): {answer}$", prompt.text, re.MULTILINE)
        letters = [note.letter for note in seen or notes]
        return {"reasoning": "", "evidence": letters, "answer": answer, "choice": option and int(option[1])}


class LampFinder(Spotter):
    """Finds the first frame in which a lamp is on, by opening the cells on both sides of the change."""

    def probe(self, prompt):
        return {"top": [{"id": cell.id} for cell in _around_the_change(cells_in(prompt))]}

    def work(self, prompt):
        for cell in _around_the_change(cells_in(prompt)):
            if "EXPAND" in prompt.tools and cell.opens:
                if f"Now at {cell.span}" not in prompt.text:
                    return Call("EXPAND", {"cell_id": cell.id})
            elif cell.colour and not has_kept(prompt, cell):
                return keep(cell, description="the lamp is on")
        return Call("BACKTRACK" if "BACKTRACK" in prompt.tools else "FINISHED", {})

    def decide(self, prompt):
        first = next(note for note in notes_in(prompt) if note.colour)
        return {"reasoning": "", "evidence": [first.letter], "answer": f"At {first.time} s"}


def _around_the_change(cells):
    return [cell for cell in cells if not cell.colour][-1:] + [cell for cell in cells if cell.colour][:1]
