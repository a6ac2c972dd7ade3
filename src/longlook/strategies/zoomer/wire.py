"""The released checkpoint's format: its tags, its frame labels and the size of its frames."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from longlook.index.subtitles import Cue
from longlook.models import Part, Picture
from longlook.settings import first_problem

ZOOM_END = "</video_zoom>"
ANSWER, ANSWER_END = "<answer>", "</answer>"


class Zoom(NamedTuple):
    start: float
    end: float
    fps: float

    @property
    def frames(self) -> int:
        # 8 * (4.1 - 2.1) falls just short of 16 in floating point.
        return math.floor(min(self.fps * (self.end - self.start), 1e9) + 1e-6)


class _Arguments(BaseModel):
    segment: list[FiniteFloat] = Field(min_length=2)
    fps: FiniteFloat = Field(gt=0)


def between(tag: str, text: str) -> str | None:
    """What the last closed pair of a tag holds."""
    before, closed, _ = text.rpartition(f"</{tag}>")
    _, opened, content = before.rpartition(f"<{tag}>")
    return content.strip() if opened and closed else None


def read_zoom(arguments: str) -> Zoom:
    """Raises ValueError with what the model should mend."""
    try:
        asked = _Arguments.model_validate_json(arguments)
    except ValidationError as error:
        form = 'The tags must hold one JSON object, {"segment": [start, end], "fps": rate}'
        raise ValueError(f"{form} ({first_problem(error)}).") from None
    start, end = asked.segment[:2]
    if end <= start:
        raise ValueError("The segment must end after it starts.")
    return Zoom(start, end, asked.fps)


def read_answer(text: str) -> str | None:
    answer = between("answer", text)
    boxed, closed, _ = (answer or "").partition("\\boxed{")[2].rpartition("}")
    return boxed.strip() if closed else answer


def read_forced(text: str) -> str | None:
    """The reply to a prefilled tag, which a hosted model may have left out, left open or ignored."""
    answer = read_answer(f"{ANSWER}{text.removesuffix(ANSWER_END)}{ANSWER_END}")
    return None if re.search("<(think|video_zoom)>", answer or "") else answer


def labelled(pictures: Sequence[Picture]) -> list[Part]:
    labels = (f"<frame{n}_time{picture.frames[0].position:.2f}s>" for n, picture in enumerate(pictures))
    return [part for pair in zip(labels, pictures, strict=True) for part in pair]


def spoken(cues: Sequence[Cue]) -> list[Part]:
    """Ours: the checkpoint was trained on pictures alone."""
    lines = "".join(f"\n{cue.start:.2f}s: {cue.text}" for cue in cues)
    return [f"\nSaid in this clip:{lines}"] if cues else []


def frame_size(size: tuple[int, int], least: int, most: int, patch: int) -> tuple[int, int]:
    """Within two limits on area and in whole patches, so that Qwen's processor has nothing to change."""

    def scaled(area: int) -> list[float]:
        return [side * math.sqrt(area / math.prod(size)) for side in size]

    if math.prod(size) > most:
        size = (max(1, int(scaled(most)[0])), max(1, int(scaled(most)[1])))
    patches = [round(side / patch) for side in size]
    if math.prod(patches) * patch**2 < least:
        patches = [math.ceil(side / patch) for side in scaled(least)]
    if math.prod(patches) * patch**2 > most:
        patches = [math.floor(side / patch) for side in scaled(most)]
    return max(1, patches[0]) * patch, max(1, patches[1]) * patch
