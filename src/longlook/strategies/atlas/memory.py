"""What a search remembers: the scratchpad of evidence, and the dead zones that held none."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from longlook.models import Picture
from longlook.strategies.atlas.actions import Basis
from longlook.strategies.atlas.grid import Region
from longlook.strategies.atlas.viewer import Viewer, quoted
from longlook.times import format_time
from longlook.video import Frame

TILE = 640
_LEAST_CONFIDENCE = 0.7


@dataclass(frozen=True, eq=False)
class Note:
    frame: Frame
    subtitle: str
    confidence: float
    description: str
    basis: Basis = "picture"

    @property
    def time(self) -> float:
        return self.frame.position

    @property
    def strength(self) -> tuple[bool, float]:
        return self.basis == "picture", self.confidence


@dataclass(frozen=True)
class EvidenceSheet:
    notes: dict[str, Note]
    """By the label on each one's tile."""
    picture: Picture
    legend: str


class Memory:
    def __init__(self, viewer: Viewer, dead: Sequence[Region] = ()) -> None:
        self.notes: list[Note] = []
        """The scratchpad, in time order. Each change makes a new list, so an old one tells what is new."""
        self.dead = list(dead)
        self._viewer = viewer
        self._sheet: EvidenceSheet | None = None

    def add(self, note: Note) -> str | None:
        """Returns why the note was not kept, if it was not."""
        apart = 0 if self._viewer.settings.depth == "frame" else 1
        rivals = [held for held in self.notes if abs(held.time - note.time) < apart or held.time == note.time]
        if note.confidence < _LEAST_CONFIDENCE:
            return f"its confidence is under {_LEAST_CONFIDENCE}"
        if any(rival.strength >= note.strength for rival in rivals):
            return "that moment is already held"
        self.erase(rivals)
        self.notes = sorted([*self.notes, note], key=lambda held: held.time)
        return None

    def erase(self, notes: Sequence[Note]) -> None:
        self.notes = [note for note in self.notes if note not in notes]

    def is_dead(self, region: Region) -> bool:
        return region.is_mostly_in(self.dead)

    def sheet(self, most: int = 64) -> EvidenceSheet | None:
        """The most confident notes, or None if there are none. It is drawn again only if they change."""
        best = sorted(self.notes, key=lambda note: note.confidence, reverse=True)[:most]
        notes = [note for note in self.notes if note in best]
        if notes and not (self._sheet and list(self._sheet.notes.values()) == notes):
            lettered = {_letters(place): note for place, note in enumerate(notes)}
            labels = [f"[{letter}] @{self._viewer.stamp(note.time)}s" for letter, note in lettered.items()]
            picture = self._viewer.sheet([note.frame for note in notes], labels, _tile(len(notes)))
            self._sheet = EvidenceSheet(lettered, picture, "\n".join(map(self._line, labels, notes)))
        return self._sheet if notes else None

    def _line(self, label: str, note: Note) -> str:
        parts = [f"{label} ({format_time(note.time, 2)}), confidence {note.confidence:g}."]
        if self._viewer.settings.descriptions:
            parts.append(note.description)
        if note.subtitle:
            parts.append(f"Subtitle: {quoted(note.subtitle)}")
        if note.basis == "subtitle":
            parts.append("(Rests on the subtitle alone.)")
        return " ".join(parts)


def labelled(labels: list[str], notes: dict[str, Note]) -> list[Note]:
    """The notes of a sheet that a model names."""
    if unknown := [label for label in labels if label not in notes]:
        raise ValueError(f"No frame on the sheet is labelled {unknown[0]}. Use {', '.join(notes)}.")
    return [notes[label] for label in dict.fromkeys(labels)]


def _tile(count: int) -> int:
    """A few frames can afford to keep the detail that a worker zoomed in for."""
    return TILE if count <= 9 else TILE // 2


def _letters(place: int) -> str:
    """A to Z, then AA, AB and so on."""
    rest, last = divmod(place, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]
