"""What one request to a model can hold."""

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
