"""What one request to a model can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from longlook.models.messages import Request, Spend


@dataclass(frozen=True)
class Limits:
    max_pictures: int
    """In one request, history included."""
    picture_side: int
    """The longest side that the model really sees. Larger pictures are shrunk or refused."""
    picture_pixels: int
    """Likewise, by area."""
    context_tokens: int
    payload_bytes: int | None = None
    concurrency: int = 1
    short_side: int | None = None
    """Some models also limit a picture's shorter side."""
    context_assumed: bool = False
    """Nobody has stated `context_tokens`, so it is a guess."""
    context_needed: Callable[[Request], int] | None = field(default=None, repr=False, compare=False)
    """For a model whose worst bill is far above what a request takes of its context."""

    def holds(self, request: Request, worst: Spend) -> bool:
        """Whether the request and its reply fit the context. A guessed context refuses nothing."""
        if self.context_assumed:
            return True
        needed = self.context_needed(request) if self.context_needed else worst.tokens
        return needed <= self.context_tokens

    def seen_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which the model sees a picture. Draw sheets at this size to keep their labels sharp."""
        scale = min(
            1.0,
            self.picture_side / max(width, height),
            (self.short_side or math.inf) / min(width, height),
            math.sqrt(self.picture_pixels / (width * height)),
        )
        return max(1, int(width * scale + 1e-9)), max(1, int(height * scale + 1e-9))
