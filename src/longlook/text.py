"""Text files as people save them."""

import io
from pathlib import Path

from longlook.errors import InputError

MAX_BYTES = 500_000_000


def read_text(path: Path) -> str:
    """In any encoding and with any line ends. A file that is not text reads as empty."""
    import chardet  # slow to import, and most commands read no text

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, too large for text. Check the path.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    encoding = chardet.detect(data, max_bytes=max(1, len(data)))["encoding"]
    return io.StringIO(
        (data.decode(encoding, "replace") if encoding else "").replace("\ufeff", ""), newline=None
    ).read()


def never_a_formula(cell: object) -> object:
    """For CSV, since a spreadsheet would run such text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
