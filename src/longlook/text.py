"""Text files as people save them."""

import io
from pathlib import Path

import charset_normalizer

from longlook.errors import InputError


def read_text(path: Path) -> str:
    """In any encoding and with any line ends. A file that is not text reads as empty."""
    try:
        decoded = charset_normalizer.from_path(path).best()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    return io.StringIO(str(decoded or "").replace("\ufeff", ""), newline=None).read()


def never_a_formula(cell: object) -> object:
    """For CSV, since a spreadsheet would run such text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
