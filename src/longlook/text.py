"""Text files as people save them."""

import io
from pathlib import Path

import charset_normalizer

from longlook.errors import InputError

MAX_BYTES = 500_000_000


def read_text(path: Path) -> str:
    """In any encoding and with any line ends. A file that is not text reads as empty."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for text. Check the path.")
        decoded = charset_normalizer.from_path(path).best()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    return io.StringIO(str(decoded or "").replace("\ufeff", ""), newline=None).read()


def never_a_formula(cell: object) -> object:
    """For CSV, since a spreadsheet would run such text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
