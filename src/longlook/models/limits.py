"""What one request to a model can hold."""

import math
from dataclasses import dataclass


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

    def seen_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which the model sees a picture. Draw sheets at this size to keep their labels sharp."""
        scale = min(
            1.0,
            self.picture_side / max(width, height),
            (self.short_side or math.inf) / min(width, height),
            math.sqrt(self.picture_pixels / (width * height)),
        )
        return max(1, int(width * scale + 1e-9)), max(1, int(height * scale + 1e-9))
