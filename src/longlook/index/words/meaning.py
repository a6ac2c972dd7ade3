"""How close passages are to a query in meaning, on a scale that holds from one query to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from longlook.index.words.vectors import vectors_of
from longlook.models.embedded.layers import Floats
from longlook.models.embedded.sentences import Sentences

_FEW_WORDS = 24  # bytes. Shorter texts resemble any short query, merely by being short

# Landmarks in the model's space. Being multilingual, it needs them in one language only.
_ABOUT_SIGHTS = (
    "What is the person wearing?",
    "What colour is it?",
    "What is he holding?",
    "What is she doing?",
    "How many people can be seen?",
    "What is on the table?",
    "a photo of an animal outdoors",
    "someone walks past a parked vehicle",
    "What does it look like?",
    "What is in the background?",
)
_ABOUT_WORDS = (
    "What did they say about it?",
    "What does the text say?",
    "What is the number?",
    "How much does it cost?",
    "When is it due?",
    "Who is responsible?",
    "Why did that happen?",
    "What was decided?",
    "How do I do this?",
    "Where can I find it?",
)
_ABOUT_NOTHING = (
    "Okay.",
    "Thank you very much.",
    "Let me think about that.",
    "The weather has been mild this week.",
    "Chapter 3",
    "Introduction",
    "It was about twenty years ago.",
    "We should do this more often.",
    "Page 12",
    "He put the keys back in the drawer.",
    "Next",
    "Results may vary from one case to another.",
)


@dataclass(frozen=True)
class Meaning:
    """Of one query."""

    model: Sentences
    centre: Floats
    """What all short texts have in common. Left in, it makes a bland line resemble every query."""
    direction: Floats
    visual: float
    """Above zero when the query is more like those about what is seen than those about words."""

    @classmethod
    async def of(cls, query: str, model: Sentences) -> Self:
        sights, words, nothing = [
            await vectors_of(texts, model) for texts in (_ABOUT_SIGHTS, _ABOUT_WORDS, _ABOUT_NOTHING)
        ]
        (vector,), centre = await model.embed([query]), np.concatenate([sights, words, nothing]).mean(axis=0)
        direction = (vector - centre) / np.linalg.norm(vector - centre)
        return cls(model, centre, direction, float(vector @ (sights.mean(axis=0) - words.mean(axis=0))))

    async def similarity(self, texts: Sequence[str]) -> Floats:
        vectors = await vectors_of(texts, self.model) - self.centre
        cosines: Floats = vectors @ self.direction / np.linalg.norm(vectors, axis=1)
        lengths = np.array([len(text.encode()) for text in texts], np.float32)
        return cosines * np.sqrt(np.minimum(1, lengths / _FEW_WORDS))
