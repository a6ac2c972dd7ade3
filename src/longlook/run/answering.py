"""The last step of most strategies: show some frames, ask the question, read the answer and its citations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from longlook import events, looking
from longlook.models import Part, Picture, Reply, Request, user
from longlook.prompts import Prompts
from longlook.run.answer import Citation, Quote, Verdict
from longlook.run.question import Question
from longlook.run.room import thinned
from longlook.run.run import Run
from longlook.times import format_time
from longlook.video import Frame

_prompts = Prompts(__file__)
UNCITED = "one of the frames that the model answered from"
CUT_OFF = "[cut off]"
_FIELD = re.compile(r"^[ \t*#-]*(seen|frames|answer)[ *]*:[ *]*", re.IGNORECASE | re.MULTILINE)
_LOOP = re.compile(r"^.{0,80}?(.{1,40}?)\1{12}", re.DOTALL)  # before it has said a sentence


def looks(frames: Sequence[Frame]) -> list[Picture]:
    return [Picture(frame.image, [frame]) for frame in frames]


def in_order(pictures: Sequence[Picture]) -> list[Picture]:
    return sorted(pictures, key=lambda picture: picture.frames[0].position)


def labelled(run: Run, pictures: Sequence[Picture]) -> list[Part]:
    """Numbers let a model cite frames while code keeps the times. They only distract a small model."""
    if run.model.small:
        return list(pictures)
    labels = (f"\nFrame {n}, at {format_time(p.frames[0].position)}:" for n, p in enumerate(pictures, 1))
    return [part for pair in zip(labels, pictures, strict=True) for part in pair]


async def answer_from(
    run: Run,
    pictures: Sequence[Picture],
    *,
    quotes: Sequence[Quote] = (),
    may_abstain: bool = False,
    best_first: bool = False,
) -> Verdict:
    """Each picture is one frame. They are thinned evenly if the budget or the context cannot hold them.

    If they are `best_first`, the last ones go instead, and the rest are shown in time order.
    """

    def kept(some: Sequence[Picture]) -> Sequence[Picture]:
        return in_order(pictures[: len(some)]) if best_first else some

    request = partial(_request, run, quotes=quotes, may_abstain=may_abstain)
    shown = kept(await thinned(run, pictures, lambda some: request(kept(some))))
    if len(shown) < len(pictures):
        events.notice(f"Only {len(shown)} of {len(pictures)} frames fit the budget and the model's context.")
    frames = [picture.frames[0] for picture in shown]
    return await run.read(
        request(shown),
        lambda reply: _verdict(run, frames, reply),
        role="answer",
        final=True,
        choices=list(run.question.options),
    )


async def answer_from_spread(
    run: Run, frames: list[Frame], *, quotes: Sequence[Quote] = (), may_abstain: bool = False
) -> Verdict:
    """As `answer_from`, for frames that were meant to cover the video, so that none at all is a fault."""
    if not frames and not run.frames_left:
        raise run.ledger.refuse("frames")
    return await answer_from(run, looks(looking.some(frames)), quotes=quotes, may_abstain=may_abstain)


def _request(run: Run, pictures: Sequence[Picture], quotes: Sequence[Quote], may_abstain: bool) -> Request:
    question, small = run.question, run.model.small
    text = _prompts(
        "answer-small" if small else "answer",
        run=run,
        count=len(pictures),
        quotes=quotes,
        may_abstain=may_abstain,
    )
    message = user(*labelled(run, pictures), text if small else f"\n\n{text}")
    if small and question.options:
        return Request([message], max_tokens=8, choices=list(question.options))
    if small and quotes:  # beyond their gist it only makes things up
        return Request([message], max_tokens=32, stop=[". ", "\n"])
    return Request([message], max_tokens=160 if small else 400 if question.options else 1200)


def _verdict(run: Run, frames: Sequence[Frame], reply: Reply) -> Verdict:
    preamble, *rest = _FIELD.split(reply.message.text)
    said = {name.lower(): value.strip() for name, value in zip(rest[::2], rest[1::2], strict=True)}
    text = said.get("answer", preamble.strip())
    numbers = re.findall(r"(?<![\d:])\d{1,4}(?![\d:]|\.\d)", said.get("frames", "").partition("\n")[0])
    cited = [
        (frames[n - 1], said.get("seen", ""))
        for n in dict.fromkeys(map(int, numbers))
        if 0 < n <= len(frames)
    ]
    verdict = stated(run.question, text, cited or [(frame, UNCITED) for frame in frames])
    if verdict.status == "not_found":
        return replace(verdict, text=f"{verdict.text} {said.get('seen', '')}".strip())
    if reply.ending == "cut_off" and not verdict.choice:
        if not run.model.small:  # a small one rambles on, and would do so again
            raise ValueError("It ended before its answer did.")
        if _LOOP.search(text):
            return replace(verdict, text="No answer: the model only repeats itself.", status="invalid_reply")
        return replace(verdict, text=f"{text} {CUT_OFF}")
    return verdict.with_details(scores=reply.scores) if reply.scores else verdict


def stated(question: Question, text: str, cited: Sequence[Citation]) -> Verdict:
    """The verdict in a model's answer. If there is none, the ValueError tells the model what to mend."""
    if choice := question.read_choice(text):
        return Verdict(question.options[choice], choice, cited)
    if text.strip().upper().startswith("NOT FOUND"):
        return Verdict("Not found.", status="not_found")
    if question.options:
        raise ValueError(f"Answer with one letter alone: {', '.join(question.options)}.")
    if not text.strip():
        raise ValueError("The answer was empty. State it.")
    return Verdict(text.strip(), cited=cited)
