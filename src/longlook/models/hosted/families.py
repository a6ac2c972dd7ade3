"""The limits of each provider and model family, and what a picture costs there."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from longlook.models.hosted.endpoint import Endpoint, Wire
from longlook.models.limits import Limits
from longlook.settings import Settings

PictureTokens = Callable[[int, int], int]
"""The most tokens that a picture of this width and height is billed as."""

_MB = 1_000_000
_ASSUMED_CONTEXT = 32_768
_SMALL_BILLIONS = 3


def patches(side: int, weight: float = 1.0, base: int = 0) -> PictureTokens:
    return lambda width, height: base + math.ceil(weight * math.ceil(width / side) * math.ceil(height / side))


def _gemini_crops(width: int, height: int) -> int:
    crop = min(max(min(width, height) * 2 // 3, 256), 768)
    return patches(crop, 258, base=258)(width, height)


@dataclass(frozen=True)
class Family:
    side: int
    pixels: int
    tokens: PictureTokens | None
    short_side: int | None = None
    in_context: PictureTokens | None = None
    """What a picture takes of the context, where it is billed as more."""


_TILES = patches(512, 170, base=85)

# The first pattern that starts the model's name wins, so a new model gets its maker's newest rule.
_FAMILIES = {
    r"gpt-4o-mini": Family(2048, 2048 * 768, patches(512, 5667, 2833), short_side=768, in_context=_TILES),
    r"gpt-(4\.1|5|5\.[1-4])-nano": Family(2048, 1536 * 32**2, patches(32, 2.46)),
    r"gpt-(4\.1|5|5\.[1-4])-mini|o4-mini": Family(2048, 1536 * 32**2, patches(32, 1.72)),
    r"gpt-(4|5(\.1)?(-|$))|o[13](-|$)": Family(2048, 2048 * 768, _TILES, short_side=768),
    r"gpt-5\.[23]": Family(2048, 1536 * 32**2, patches(32, 1.2)),
    r"gpt-\d": Family(2048, 2500 * 32**2, patches(32, 1.2)),
    r"claude-(3|\w+-4([-.][0-6](\D|$)|-\d{8}|$))": Family(1568, 1521 * 28**2, patches(28, 1.05)),
    # Newer Claude models see 2,576 pixels, but refuse over 2,000 once a request holds 21 pictures.
    r"claude": Family(2000, 4761 * 28**2, patches(28, 1.05)),
    r"gemini-[12]\.": Family(3072, 1536**2, _gemini_crops),
    r"gemini": Family(3072, 1536**2, lambda width, height: 1200),
    r"": Family(1920, 1280**2, None),
}

# Pictures and bytes in one request. Where sources disagree, the lower figure.
_REQUESTS: dict[Wire, tuple[int, int]] = {
    "responses": (500, 50 * _MB),
    "chat": (500, 50 * _MB),
    "anthropic": (100, 32 * _MB),
    "google": (3000, 20 * _MB),
    "openrouter": (100, 20 * _MB),
    "ollama": (250, 50 * _MB),
    "compatible": (250, 20 * _MB),
}


def family_of(model: str) -> Family:
    name = model.lower().rpartition("/")[2]
    return next(family for pattern, family in _FAMILIES.items() if re.match(pattern, name))


def as_stated(family: Family, settings: Settings) -> Family:
    """With whatever the user has said of the model's pictures."""
    if side := settings.picture_side:
        family = replace(family, side=side, pixels=side**2, short_side=None)
    if tokens := settings.picture_tokens:
        family = replace(family, tokens=lambda width, height: tokens)
    return replace(family, pixels=settings.picture_pixels or family.pixels)


def limits_of(endpoint: Endpoint, family: Family, settings: Settings, listed_context: int | None) -> Limits:
    pictures, payload = _REQUESTS[endpoint.wire]
    context = settings.context_tokens or (None if endpoint.self_hosted else listed_context)
    return Limits(
        max_pictures=settings.max_pictures or pictures,
        picture_side=family.side,
        picture_pixels=family.pixels,
        short_side=family.short_side,
        context_tokens=context or (_ASSUMED_CONTEXT if endpoint.self_hosted else 128_000),
        context_assumed=context is None,
        payload_bytes=int(settings.payload_mb * _MB) if settings.payload_mb else payload,
        concurrency=settings.concurrency or (2 if endpoint.wire == "ollama" else 8),
    )


def is_small(model: str) -> bool:
    """By the size in an open model's name: `SmolVLM2-256M`, `qwen3-vl:2b`, but not `Qwen3-VL-30B-A3B`."""
    sizes = re.findall(r"(?<![\d.])(\d+(?:\.\d+)?b|\d{3}m)(?![a-z])", model.lower())
    billions = [float(size[:-1]) / (1000 if size[-1] == "m" else 1) for size in sizes]
    return bool(billions) and max(billions) < _SMALL_BILLIONS
