"""A question that a model can answer only if it sees the picture."""

import re
from typing import Literal

from PIL import Image

from longlook.models.messages import Picture, Request, user

_QUESTION = "What colour fills this picture? Answer in one word."
_BLIND = re.compile(
    r"\b(red|green|blue|white|black|gr[ae]y|brown|pink|purple|none|unknown|sorry|unable|cannot|can.t|don.t"
    r"|no (image|picture)|provide|attach|upload)"
)


def question(size: tuple[int, int] = (448, 112)) -> Request:
    """Yellow, because a model that has to guess says red or blue. Wide, which makes fewer tiles."""
    return Request([user(Picture(Image.new("RGB", size, (255, 230, 0))), _QUESTION)], max_tokens=24)


def is_question(request: Request) -> bool:
    return request.messages[-1].text == _QUESTION


def verdict(answer: str) -> Literal["sees", "blind", "unclear"]:
    if re.search("yellow|gold", answer := answer.lower()):
        return "sees"
    return "blind" if _BLIND.search(answer) else "unclear"
