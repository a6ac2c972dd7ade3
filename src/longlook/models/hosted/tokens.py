"""Token counts without the model's tokenizer: a ceiling for budgets, and an estimate for everything else."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict

from longlook.models.hosted.families import PictureTokens, patches
from longlook.models.messages import Request

usual_picture_tokens = patches(28)

_PIECE = re.compile(r"[A-Za-z]{1,7}|[^\W\dA-Za-z]{1,3}|\d{1,2}|[^\w\s]{1,3}")
_PER_MESSAGE, _PER_PICTURE = 16, 24
_TEMPLATE = 96
"""For a chat template's own system prompt."""
_TOOL_PREAMBLE = 700
"""For the instructions that a provider adds when tools or a schema are sent."""


def most_input_tokens(request: Request, picture_tokens: PictureTokens) -> int:
    """No tokenizer makes more than one token of a byte."""
    total = _TEMPLATE + text_bytes(request) + _PER_MESSAGE * len(request.messages)
    if request.tools or request.schema:  # they may be sent twice, as a field and in the prompt
        total += _TOOL_PREAMBLE + len(_described(request).encode())
    return total + sum(_PER_PICTURE + picture_tokens(*picture.image.size) for picture in request.pictures)


def likely_input_tokens(request: Request, picture_tokens: PictureTokens = usual_picture_tokens) -> int:
    text = sum(likely_tokens(text) for text in _texts(request)) + 4 * len(request.messages)
    return text + sum(picture_tokens(*picture.image.size) for picture in request.pictures)


def likely_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


def text_bytes(request: Request) -> int:
    return sum(len(text.encode(errors="replace")) for text in _texts(request))


def _texts(request: Request) -> Iterator[str]:
    yield _described(request)
    for message in request.messages:
        yield message.text
        for call in [*message.calls, *filter(None, [message.answers])]:
            yield json.dumps(asdict(call), ensure_ascii=False)


def _described(request: Request) -> str:
    offered = [asdict(tool) for tool in request.tools] or request.schema
    return json.dumps(offered, ensure_ascii=False) if offered else ""
