"""Token counts without a tokenizer: a ceiling for budgets, a high estimate for contexts, and a fair one."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict

from longlook.models.hosted.families import PictureTokens, patches
from longlook.models.messages import Request

usual_picture_tokens = patches(28)

_PIECE = re.compile(r"[A-Za-z]{1,7}|[^\W\dA-Za-z]{1,3}|\d{1,2}|[^\w\s]{1,3}")
_SHORT_PIECE = re.compile(rb" ?[A-Za-z]{1,3}|.", re.DOTALL)
_PER_MESSAGE, _PER_PICTURE = 16, 24
_TEMPLATE = 96
"""For a chat template's own system prompt."""
_TOOL_PREAMBLE = 700
"""For the instructions that a provider adds when tools or a schema are sent."""


def most_input_tokens(request: Request, picture_tokens: PictureTokens) -> int:
    """No tokenizer makes more than one token of a byte.

    A schema may be sent twice, as a field and in the prompt. Its JSON has about three bytes to a token, so
    one copy's bytes cover both.
    """
    return _input_tokens(request, picture_tokens, len)


def ample_input_tokens(request: Request, picture_tokens: PictureTokens) -> int:
    """A token for three Latin letters, and for each other byte. Prose takes fewer, and gibberish more."""
    return _input_tokens(request, picture_tokens, lambda text: len(_SHORT_PIECE.findall(text)))


def likely_input_tokens(request: Request, picture_tokens: PictureTokens = usual_picture_tokens) -> int:
    text = sum(likely_tokens(text) for text in _texts(request)) + 4 * len(request.messages)
    return text + sum(picture_tokens(*picture.image.size) for picture in request.pictures)


def likely_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


def text_bytes(request: Request) -> int:
    return sum(len(text.encode(errors="replace")) for text in _texts(request))


def _input_tokens(request: Request, picture_tokens: PictureTokens, count: Callable[[bytes], int]) -> int:
    total = _TEMPLATE + _PER_MESSAGE * len(request.messages)
    total += sum(count(text.encode(errors="replace")) for text in _texts(request))
    if request.tools or request.schema:
        total += _TOOL_PREAMBLE
    return total + sum(_PER_PICTURE + picture_tokens(*picture.image.size) for picture in request.pictures)


def _texts(request: Request) -> Iterator[str]:
    yield _described(request)
    for message in request.messages:
        yield message.text
        for call in [*message.calls, *filter(None, [message.answers])]:
            yield json.dumps(asdict(call), ensure_ascii=False)


def _described(request: Request) -> str:
    offered = [asdict(tool) for tool in request.tools] or request.schema
    return json.dumps(offered, ensure_ascii=False) if offered else ""
