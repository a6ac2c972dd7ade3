"""Options that a dataset has written into the text of its question."""

import re
from string import ascii_uppercase

_OPTION_LINE = re.compile(r"^[ \t]*\(?([A-Z])[.)][ \t]+(.+)$", re.MULTILINE)


def split_options(text: str) -> tuple[str, list[str]]:
    """The question and its options. Those on lines of their own may come in any order."""
    lines = dict(_OPTION_LINE.findall(text))
    if len(lines) > 1 and sorted(lines) == list(ascii_uppercase[: len(lines)]):
        return _OPTION_LINE.sub("", text).strip(), [lines[letter] for letter in sorted(lines)]
    for gap in (r"\n[ \t]*", r"\s"):
        question, *options = _cut_at_letters(text, gap)
        if len(options) > 1 and len(options) >= len(lines):
            return question, options
    if len(lines) > 1:
        raise ValueError(f"its options are lettered {', '.join(lines)}")
    return text.strip(), []


def _cut_at_letters(text: str, gap: str) -> list[str]:
    pieces = [text]
    for letter in ascii_uppercase:
        parts = re.split(rf"{gap}\(?{letter}[.):]\s", pieces[-1], maxsplit=1)
        if len(parts) == 1:
            break
        pieces[-1:] = parts
    return [piece.strip() for piece in pieces]
