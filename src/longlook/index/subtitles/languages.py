"""Languages as people name them."""

import re

from longlook.errors import InputError


def language_code(language: str | None) -> str | None:
    """`pt` from `pt`, `PT` or `pt-BR`. None, as for `auto`, leaves the language to be detected."""
    if language is None or language.lower() == "auto":
        return None
    if match := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", language.strip().lower()):
        return match[1]
    raise InputError(f"{language!r} is not a language code. Give one such as en, pt or zh, or auto.")
