"""Work that one prompt shares with earlier ones: each picture's encoding, and the text's common start."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import eq

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from longlook import cache
from longlook.models.embedded.device import best_device
from longlook.models.messages import Picture

_FORMAT = 1


def encoded_once(picture: Picture, encoder: str, encode: Callable[[Picture], Tensor]) -> Tensor:
    """`encoder` names all that the result depends on besides the picture."""
    video = picture.frames[0].video.name if picture.frames else None  # so the cache forgets by video
    path = cache.entry("encodings", _FORMAT, encoder, video) / picture.digest
    try:
        return load(path.read_bytes())["tokens"].to(best_device())
    except (FileNotFoundError, SafetensorError):
        tokens = encode(picture)
    with cache.replacing(path) as partial:
        partial.write_bytes(save({"tokens": tokens}))
    return tokens


class Contents:
    """A prompt's tokens, with each picture's digest in the places that it fills."""

    def __init__(self, ids: list[int], picture_token: int, pictures: Sequence[Picture]) -> None:
        inside = [False, *(id == picture_token for id in ids), False]
        edges = [place for place in range(len(ids) + 1) if inside[place] != inside[place + 1]]
        self.places = list(zip(map(slice, edges[::2], edges[1::2]), pictures, strict=True))
        self.items: list[object] = [*ids]
        for place, picture in self.places:
            self.items[place] = [(picture.digest, picture.glance)] * (place.stop - place.start)

    def shared_with(self, read: Sequence[object]) -> int:
        """How much of the start was read before. The last token never counts, since it gives the logits."""
        return sum(takewhile(bool, map(eq, read, self.items[:-1])))

    def after(self, count: int) -> list[tuple[slice, Picture]]:
        return [(place, picture) for place, picture in self.places if place.start >= count]
