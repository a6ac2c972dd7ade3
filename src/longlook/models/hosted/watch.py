"""Catch a self-hosted server that answers without having read the whole request.

Its token counts usually show that all is well. When they are missing or odd, one small extra call shows
whether it sees pictures and how many tokens it makes of one, which tells a cut prompt from a frugal model.
"""

import math
import time
from collections import Counter
from pathlib import Path

from longlook import cache, events
from longlook.models.hosted import sight
from longlook.models.hosted.endpoint import Endpoint
from longlook.models.hosted.failures import SEEING_MODEL, more_context
from longlook.models.hosted.tokens import likely_input_tokens
from longlook.models.messages import Reply, Request

_TRUST_SECONDS = 86_400
_SHORTEST_CONTEXT = 500
_FEWEST_PICTURE_TOKENS = 16


class Watch:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sees = False
        self._counts_are_real = True
        self._picture_tokens: dict[int, int] = {}
        """Measured, by the picture's area."""

    def possible_probe(self, request: Request) -> Request | None:
        """The extra call that this request may need: a picture of the size that most of its pixels have."""
        pixels: Counter[tuple[int, int]] = Counter()
        for picture in request.pictures:
            pixels[picture.image.size] += math.prod(picture.image.size)
        if not pixels or sight.is_question(request):
            return None
        size = pixels.most_common(1)[0][0]
        measured = any(0.5 <= math.prod(size) / area <= 2 for area in self._picture_tokens)
        return None if measured or not self._counts_are_real else sight.question(size)

    def has_doubts(self, request: Request, reply: Reply, context: int | None) -> bool:
        if not self.possible_probe(request):
            return False
        if not reply.counted:
            return not (self._sees or self._seen_lately())
        counted, likely = reply.spend.input_tokens, likely_input_tokens(request)
        text = _text_tokens(request)
        plausible = counted >= max(0.65 * likely, 1.5 * text + 64 if not self._sees else 0)
        self._sees |= plausible
        could_overflow = context and likely + 1200 * len(request.pictures) > context
        return bool(not plausible or could_overflow or _looks_like_a_limit(counted))

    def learn(self, probe: Request, answer: Reply, reply: Reply) -> str | None:
        """Take in the answer to a probe. Returns the problem, if it shows one."""
        verdict = sight.verdict(answer.message.text)
        counted = answer.counted and answer.spend.input_tokens != reply.spend.input_tokens
        tokens = answer.spend.input_tokens - _text_tokens(probe)
        if verdict == "blind" or (verdict == "unclear" and counted and tokens < _FEWEST_PICTURE_TOKENS):
            return f"{self._endpoint.model} at {self._endpoint.host} ignores pictures. {SEEING_MODEL}"
        if verdict == "unclear" and not counted:
            events.notice(
                f"Could not confirm that {self._endpoint.model} sees pictures. Run: longlook doctor"
            )
        self._sees = True
        if counted:
            self._picture_tokens[math.prod(probe.pictures[0].image.size)] = max(0, tokens)
        elif answer.counted:  # the same count for two requests: made up, unless they really are alike
            self._counts_are_real = False
        elif verdict == "sees":
            self._mark().touch()
        return None

    def overflow(self, request: Request, reply: Reply, context: int | None) -> str | None:
        """The problem, if the server seems to have dropped a part of the request."""
        counted = reply.spend.input_tokens if reply.counted and self._counts_are_real else 0
        needed = likely_input_tokens(request, self._fewest_tokens)
        least = 0.9 * needed - 0.3 * _text_tokens(request)  # pictures were measured, but text is estimated
        if context and max(1.1 * needed, counted + reply.spend.output_tokens) >= context:
            problem = f"has a context of {context:,} tokens, too short for about {needed:,} and a reply"
        elif _SHORTEST_CONTEXT <= counted < least:
            problem = f"read {counted:,} of about {needed:,} tokens and dropped the rest"
        else:
            return None
        return f"{self._endpoint.model} at {self._endpoint.host} {problem}. {more_context(self._endpoint)}"

    def _fewest_tokens(self, width: int, height: int) -> int:
        rates = self._picture_tokens.items()
        return int(max((tokens * min(1, width * height / area) for area, tokens in rates), default=0))

    def _seen_lately(self) -> bool:
        """A server that counts nothing would otherwise be probed by every command."""
        return self._mark().exists() and time.time() - self._mark().stat().st_mtime < _TRUST_SECONDS

    def _mark(self) -> Path:
        return cache.entry("sight", self._endpoint.address, self._endpoint.model) / "sees"


def _text_tokens(request: Request) -> int:
    return likely_input_tokens(request, lambda width, height: 0)


def _looks_like_a_limit(tokens: int) -> bool:
    """Servers cut a prompt to their context or to half of it, and contexts are powers of two."""
    return tokens >= _SHORTEST_CONTEXT and abs(tokens - 2 ** round(math.log2(tokens))) <= 8
