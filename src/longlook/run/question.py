"""A question with its options, and reading a model's choice among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from longlook.errors import InputError
from longlook.times import format_time

MAX_CHARACTERS = 20_000
_LETTERED = re.compile(r"\(?([A-Z])[.):]\s+(.+)", re.DOTALL)
_STATED = re.compile(r"<answer>|\\boxed\{|\banswer(?:\s*[:：]|\s+is\b:?)", re.IGNORECASE)
# A letter that stands alone: not the article in "A man", nor one of several in "A, B".
_LETTER = re.compile(r"(?:[Oo]ption\s+)?[(\[]?([A-Z])(?:$|[)\]}:<]|\.(?!\w)|\s+[-–(]|,(?!\s*[A-Z]\b))")
_SPENDING = re.compile(
    r"(?<=[.?!])\s+(?:please )?(?:spend (?:at most|no more than|up to|under|less than)"
    r"|(?:do not|don't) spend more than) \$(\d{0,6}\.?\d{1,6})[.!]?\s*$",
    re.IGNORECASE,
)


def without_spending_limit(question: str) -> tuple[str, float | None]:
    """A last sentence such as "Spend at most $0.50." is meant for longlook. Also gives its dollars."""
    limit = _SPENDING.search(question)
    return (question[: limit.start()], float(limit[1])) if limit else (question, None)


@dataclass(frozen=True)
class Exchange:
    """An earlier question of a conversation, with its answer and where the evidence was."""

    question: str
    answer: str
    positions: Sequence[float]

    def __str__(self) -> str:
        places = ", ".join(format_time(position) for position in self.positions)
        return f"Q: {self.question}\nA: {self.answer}{f' (evidence at {places})' if places else ''}"


class Question:
    def __init__(
        self, text: str, options: Sequence[str] | None = None, earlier: Sequence[Exchange] = ()
    ) -> None:
        self.earlier = earlier
        if isinstance(options, str):
            raise InputError("The options are one string. Give a list, such as ['Red', 'Blue'].")
        self.text = text.strip()
        bare = _without_letters([str(option).strip() for option in options or ()])
        if not self.text or not all(bare):
            raise InputError(f"{'An option' if self.text else 'The question'} is empty. Write it in quotes.")
        if len(bare) == 1 or len(bare) > len(ascii_uppercase):
            raise InputError(
                f"A question cannot have {len(bare)} option(s). Give --option 2 to 26 times, or never."
            )
        if len(self.text) + sum(map(len, bare)) > MAX_CHARACTERS:
            raise InputError(f"The question is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
        self.options = dict(zip(ascii_uppercase, bare, strict=False))
        """By letter. Empty for an open question."""

    @property
    def last_evidence(self) -> Sequence[float]:
        """The positions that the latest earlier answer with any evidence rests on."""
        return next((earlier.positions for earlier in reversed(self.earlier) if earlier.positions), ())

    def __str__(self) -> str:
        lines = [self.text, *(f"{letter}. {option}" for letter, option in self.options.items())]
        if self.earlier:
            lines += ["", "It follows these, which it may refer to:", *map(str, self.earlier)]
        return "\n".join(lines)

    def read_choice(self, reply: str) -> str | None:
        """The option that a reply states, by letter or in full. It never guesses."""
        stated = _STATED.split(re.sub(r"[*`]", "", reply))[-1].strip().partition("\n")[0].strip()
        if (letter := _LETTER.match(stated)) and letter[1] in self.options:
            return letter[1]
        words = _bare(stated.removesuffix("</answer>"))
        spelled = [
            letter
            for letter, option in self.options.items()
            if words in (_bare(option), _bare(f"{letter} {option}"), letter.lower())
        ]
        return spelled[0] if len(spelled) == 1 else None


def _without_letters(options: list[str]) -> list[str]:
    """Options are often pasted with their own "A. " and "B. "."""
    matches = [match for option in options if (match := _LETTERED.fullmatch(option))]
    lettered = "".join(match[1] for match in matches) == ascii_uppercase[: len(options)]
    return [match[2] for match in matches] if lettered else options


def _bare(text: str) -> str:
    return text.strip(" .\"'").casefold()
