"""Which of a chunk's frames to embed, and which only repeat or resemble a picture that is already known."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PIL.Image import Image

from longlook.boxes import Box
from longlook.index.changes import Changes, Comparison, signature
from longlook.index.store import Known
from longlook.video import Frame

_REACH = 3.5  # seconds of steady motion that a frame stands for, on each side


@dataclass
class Selection:
    wholes: list[tuple[Known, Image]] = field(default_factory=list)
    details: list[tuple[Known, Image]] = field(default_factory=list)
    loans: list[tuple[Known, Known]] = field(default_factory=list)
    """New pictures, each with the one whose vector will do for it."""
    repeats: dict[float, float] = field(default_factory=dict)
    """From a frame's time to that of the picture it repeats."""


def select(frames: Sequence[Frame], step: float, known: Sequence[Known]) -> Selection:
    """`frames` are `step` seconds apart. An unknown one is chosen if it is sudden or far from any other."""
    if not frames:
        return Selection()
    signatures = [signature(frame.image) for frame in frames]
    changes, chosen, known = Changes(signatures), Selection(), list(known)
    owed = all(picture.time > frames[0].time for picture in known)  # a file's first picture is news too
    dense, resting, marked = step <= _REACH, False, -float("inf")
    for sample, frame in enumerate(frames):
        owed |= bool(changes.sudden[sample])
        compared = changes.compare(sample, [picture.signature for picture in known])
        alone = (sample - marked) * step > _REACH and all(abs(p.time - frame.time) > _REACH for p in known)
        box = changes.detail(sample) if dense else None
        # A flurry is embedded at every other sample, which a 2-second event cannot slip through.
        if (twin := compared.twin) is not None:
            picture, resting = known[twin], False
            chosen.repeats[frame.time] = picture.time
        elif not dense or alone or (owed and not resting):
            picture, resting = Known(frame.time, signatures[sample]), owed
            lender, box = _lender(frame.time, known, compared, box)
            if lender:
                picture.borrowed = True
                chosen.loans.append((picture, lender))
            else:
                chosen.wholes.append((picture, frame.image))
            known.append(picture)
        else:
            resting = False
            continue
        owed, marked = False, sample
        if box and not (picture.detail or any(picture is other for other, _ in chosen.details)):
            chosen.details.append((picture, _crop(frame.image, box)))
    return chosen


def _lender(
    time: float, known: Sequence[Known], compared: Comparison, box: Box | None
) -> tuple[Known | None, Box | None]:
    """An embedded picture that can stand for a new frame, if any, and the crop that it still needs."""
    alike = [known[number] for number in compared.close if not known[number].borrowed]
    if alike and (difference := box or compared.detail):  # a small thing shows in its crop, not in the whole
        return alike[0], difference
    # After a cut, the coarse pass has often embedded the new scene a second or two later.
    shows = (picture for picture, explains in zip(known, compared.explains, strict=True) if explains)
    return next((p for p in shows if not p.borrowed and abs(p.time - time) <= _REACH), None), box


def _crop(image: Image, box: Box) -> Image:
    left, top, right, bottom = box
    return image.crop((left * image.width, top * image.height, right * image.width, bottom * image.height))
