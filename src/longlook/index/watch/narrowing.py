"""From two moments at which a place looks different to the two frames on either side of the change."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

from longlook.boxes import Box, checked_box
from longlook.index.watch.contrast import Contrast, State
from longlook.index.watch.lasting import Change, changes_in
from longlook.index.watch.place import Place
from longlook.spans import Span, clip
from longlook.video import Frame, Video
from longlook.video.file import span

_LONG = 300  # seconds, over which shadows can move too far for the two ends to be compared
_SLOW = 20  # seconds; a change that seems to take longer may only be light
_FADE = 1  # seconds, which even a sudden change may take
_SPECK = 0.05  # of the box; a slow change of less is the encoder's doing
_CHECKS = (3, 10, 40)  # seconds beyond a change, at which it must still hold
_INSIDE = 1e-4  # seconds, to leave out a stretch's own first frame
_ROUNDS = 40


@dataclass(frozen=True)
class Transition:
    last: Frame
    """The last frame in which the box looks as it did at first."""
    first: Frame
    """The first in which it looks as it does at the end: the very next, unless it is hidden in between."""


def narrow(video: Video, box: Box, start: float, end: float) -> Transition | None:
    """When what differs most in a box changed, or None if it looks the same at both times."""
    checked_box(box)
    start, end = span(start, end, video.duration)
    for change in changes_in(video, (start, end), box) if end - start > _LONG else []:
        is_the_only_one = change.before[0] <= start and end <= change.after[1]
        if is_the_only_one and (transition := narrow_change(video, change)):
            return transition
    return _transition(video, box, (start, end))


def narrow_change(video: Video, change: Change) -> Transition | None:
    return _transition(video, change.box, (change.before[1], change.after[0]))


def _transition(video: Video, box: Box, whole: Span) -> Transition | None:
    found = _narrow(video, box, whole, retries=4)
    return Transition(*video.frames_at(found)) if found else None


def _narrow(video: Video, box: Box, whole: Span, retries: int) -> Span | None:
    place = Place(video, box, *whole)
    if not (contrast := place.contrast()):
        return None
    states = _search(place, contrast, whole)
    if not (found := _turn(states)):
        return None
    if _length(found) <= _SLOW:
        # A faint drift also has a moment at which it gets nearer to the new look, but nothing happens then.
        around = max(whole[0], found[0] - _FADE), min(whole[1], found[1] + _FADE)
        seen = map(place.see, video.frames_at(around, place.size))
        return found if not contrast.is_faint or contrast.tells_apart(*seen) else None
    # A shadow's edge that is crossing the place matters less the closer together the two ends are.
    if retries and _length(found) < 0.9 * _length(whole):
        closer = _narrow(video, box, found, retries - 1)
        if closer and _length(closer) <= _SLOW:
            return closer
    meanwhile = [state for time, state in states.items() if found[0] < time < found[1]]
    # A faint drift is light too, even if the colour changes, as it does where a white thing is overexposed.
    is_slight = contrast.is_faint or contrast.area < _SPECK * place.area
    return None if (is_slight and "between" in meanwhile) or contrast.is_light(meanwhile) else found


def _search(place: Place, contrast: Contrast, whole: Span) -> dict[float, State]:
    """What the place shows in each of the frames that it takes to find the turn."""
    video, (start, end) = place.video, whole
    states: dict[float, State] = {}
    opened: set[Span] = set()

    def read(frames: list[Frame]) -> None:
        states.update({f.position: contrast.read(place.see(f)) for f in frames if f.position not in states})

    def open_up(stretches: Iterable[Span], count: int) -> bool:
        new = [(a, b) for a, b in sorted(set(stretches) - opened) if b - a > 2 * _INSIDE]
        opened.update(new)
        for a, b in new:
            read(video.sample(count, a + _INSIDE, b, place.size))
        return bool(new)

    read(video.frames_at(whole, place.size))
    for _ in range(_ROUNDS):
        turn = _turn(states)
        last, first = turn or (min(states), max(states))
        gaps = list(pairwise(sorted(time for time in states if last <= time <= first)))
        # Whoever hides the place may only be passing, so the middle is searched too, though less finely.
        if open_up([*gaps[:1], *gaps[-1:], *(gap for gap in gaps if _length(gap) > (first - last) / 8)], 3):
            continue
        # A coat can pass for either look, though not for long. Or it hides the place from `start` on.
        checks = clip(_beyond(last, first), start, end) if turn else clip(_beyond(*whole), 0, video.duration)
        if not (open_up(checks, 1) or (turn and open_up(_doubts(states, turn), 3))):
            break
    return states


def _beyond(start: float, end: float) -> list[Span]:
    return [side for far in _CHECKS for side in ((start - far, start - far / 2), (end + far / 2, end + far))]


def _doubts(states: Mapping[float, State], turn: Span) -> list[Span]:
    """The longest unread stretches beside a look that is on the wrong side of the turn, and may last."""
    wrong = {time for time, state in states.items() if state == ("after" if time <= turn[0] else "before")}
    edges = [gap for gap in pairwise(sorted(states)) if len(wrong.intersection(gap)) == 1]
    return [gap for gap in sorted(edges, key=_length)[-2:] if _length(gap) > _CHECKS[0]]


def _turn(states: Mapping[float, State]) -> Span | None:
    """Of the turns from `before` to `after`, the one that leaves the least time on the wrong side."""
    steps = list(pairwise(sorted(item for item in states.items() if item[1] in ("before", "after"))))
    leads = accumulate(
        (b - a) * (1 if old == "before" else -1) * (old == new) for (a, old), (b, new) in steps
    )
    turns = [
        (lead, a, b)
        for lead, ((a, old), (b, new)) in zip(leads, steps, strict=True)
        if (old, new) == ("before", "after")
    ]
    return max(turns)[1:] if turns else None


def _length(stretch: Span) -> float:
    return stretch[1] - stretch[0]
