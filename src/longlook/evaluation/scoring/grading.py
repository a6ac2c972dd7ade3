"""Whether an answer is right: by its letter, by its words, or by a judge model."""

import re
import unicodedata
from functools import partial
from typing import Any

from longlook import spans
from longlook.evaluation.questions.item import Item
from longlook.evaluation.scoring.result import Cost
from longlook.models import Model, Reply, Request, user
from longlook.prompts import Prompts
from longlook.run import Answer, Budget, InvalidReply
from longlook.run.budget import Ledger
from longlook.run.gate import Gate
from longlook.run.replies import repaired
from longlook.run.trace import Trace
from longlook.spans import Span

_prompts = Prompts(__file__)
# Numbers keep their sign and decimals. Chinese and Japanese have no spaces, so each character is a word.
_WORD = re.compile(r"(?<!\w)-?\d+(?:[.,:]\d+)*|[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_VERDICT = re.compile(r"verdict\W+(right|wrong)\b(?! or)(?:\W+score\W+([0-5])\b)?", re.IGNORECASE)


async def grade(item: Item, answer: Answer, judge: Model | None) -> dict[str, Any]:
    """The fields of a `Result` that say how good the answer is."""
    if item.answer is None:
        return {}
    if item.options:
        return {"correct": item.is_answered_by(answer.choice), "graded_by": "letter"}
    if answer.status == "invalid_reply" or (answer.exhausted and answer.text.startswith("No answer:")):
        return {"correct": False}
    said, wanted = words(answer.text) or answer.text, words(item.answer) or item.answer
    if said == wanted:
        return {"correct": True, "graded_by": "words", "score": 5}
    if judge is None:
        if answer.status == "not_found":  # what it says of the nearest match is no answer
            said = "not found"
        return {"correct": f" {wanted} " in f" {said} ", "graded_by": "words"}
    return await judged(item, answer.text, judge)


def overlap(found: Span, true: Span) -> float:
    """Intersection over union."""
    union = spans.length(spans.merge([found, true]))
    return spans.length(spans.clip([found], *true)) / union if union else 0.0


async def judged(item: Item, text: str, judge: Model) -> dict[str, Any]:
    gate = Gate(Ledger(Budget(frames=0, tokens=1_000_000)), Trace())
    request = Request([user(_prompts("judge", item=item, text=text))], max_tokens=64)
    try:
        fields = await repaired(partial(gate.call, judge, role="judge", final=True), request, _read_verdict)
    except InvalidReply:
        fields = {"correct": False, "graded_by": "unjudged"}
    return fields | {"judging": Cost.model_validate(gate.usage(), from_attributes=True)}


def _read_verdict(reply: Reply) -> dict[str, Any]:
    if not (verdicts := _VERDICT.findall(reply.message.text)):
        raise ValueError('Write "Verdict: right" or "Verdict: wrong", then the score.')
    verdict, score = verdicts[-1]
    return {
        "correct": verdict.lower() == "right",
        "score": int(score) if score else None,
        "graded_by": "judge",
    }


def words(text: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
