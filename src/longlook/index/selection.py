"""Which of a chunk's frames to embed, and which only repeat a picture that is already known."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PIL.Image import Image

from longlook.index.changes import Changes, signature
from longlook.index.store import Known
from longlook.video import Frame

_REACH = 3.5  # seconds of steady motion that a frame stands for, on each side


@dataclass
class Selection:
    wholes: list[tuple[Known, Image]] = field(default_factory=list)
    details: list[tuple[Known, Image]] = field(default_factory=list)
    repeats: dict[float, float] = field(default_factory=dict)
    """From a frame's time to that of the picture it repeats."""


def select(frames: Sequence[Frame], step: float, known: Sequence[Known]) -> Selection:
    """`frames` are `step` seconds apart. An unknown one is chosen if it is sudden or far from any other."""
    if not frames:
        return Selection()
    signatures = [signature(frame.image) for frame in frames]
    changes, chosen, known = Changes(signatures), Selection(), list(known)
    owed = all(picture.time > frames[0].time for picture in known)  # a file's first picture is news too
    resting = False
    marked = -float("inf")
    for sample, frame in enumerate(frames):
        owed |= bool(changes.sudden[sample])
        twin = changes.twin(sample, [picture.signature for picture in known])
        alone = (sample - marked) * step > _REACH and all(abs(p.time - frame.time) > _REACH for p in known)
        # A flurry is embedded at every other sample, which a 2-second event cannot slip through.
        if twin is not None:
            picture, resting = known[twin], False
            chosen.repeats[frame.time] = picture.time
        elif step > _REACH or alone or (owed and not resting):
            picture, resting = Known(frame.time, signatures[sample]), owed
            chosen.wholes.append((picture, frame.image))
            known.append(picture)
        else:
            resting = False
            continue
        owed, marked = False, sample
        detailed = picture.detail or any(picture is other for other, _ in chosen.details)
        if step <= _REACH and not detailed and (box := changes.detail(sample)):
            width, height = frame.image.size
            left, top, right, bottom = box
            chosen.details.append(
                (picture, frame.image.crop((left * width, top * height, right * width, bottom * height)))
            )
    return chosen
