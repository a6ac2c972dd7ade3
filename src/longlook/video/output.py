"""Writes a user's file whole or not at all, and never over the video it came from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from longlook import cache
from longlook.errors import InputError


@contextmanager
def writing(path: Path, suffixes: Sequence[str], sources: Sequence[Path]) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` if the block finishes."""
    try:
        if path.is_dir() or path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {path}. Give a file name that ends in {' or '.join(suffixes)}.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is the video itself. Give another name for the output.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with cache.replacing(path) as partial:
            partial.touch()
            yield partial
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
