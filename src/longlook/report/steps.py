"""A trace as a story: each call with what was new in it and its reply, and what happened in between."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from longlook.run.history import StoredRun, lines
from longlook.run.history.lines import Line, Message, Picture, Reply, Request, Spent
from longlook.spans import Span

_TOLD_ELSEWHERE = {"start", "message", "spend", "reply", "answer", "failure", "estimate", "action"}
_LONGEST_LABEL = 48
_PREVIEWED = 6

Gallery = list[tuple[str, Picture]]
"""Pictures in a row, each with the label that came before it, if any."""


@dataclass(frozen=True)
class Call:
    request: Request
    sent: list[Message]
    """Those that no earlier call had."""
    spent: Spent | None
    reply: Reply | None
    said: Message | None

    @property
    def pictures(self) -> list[Picture]:
        return [part for message in self.sent for part in message.parts if isinstance(part, Picture)]

    @property
    def stretches(self) -> list[Span]:
        return [(frame.position, frame.position) for picture in self.pictures for frame in picture.frames]

    @property
    def gist(self) -> str:
        if not self.said:
            return ""
        texts = [_readable(part) for part in self.said.parts if isinstance(part, str)]
        texts += [f"{call.name}({_readable(call.arguments)})" for call in self.said.calls]
        return " · ".join(line.strip() for text in texts for line in text.splitlines() if line.strip())

    @property
    def preview(self) -> list[Picture]:
        pictures = self.pictures
        count = min(len(pictures), _PREVIEWED)
        return [pictures[n * len(pictures) // count] for n in range(count)]


@dataclass(frozen=True)
class Remark:
    kind: str
    at: float
    text: str
    stretches: list[Span]


def story(run: StoredRun) -> Iterator[Call | Remark]:
    messages = {message.id: message for message in run.every(Message)}
    spends = {spent.call: spent for spent in run.every(Spent)}
    replies = {reply.call: reply for reply in run.every(Reply)}
    untold = dict(messages)
    for line in run.lines:
        if isinstance(line, Request):
            sent = [untold.pop(id) for id in line.messages if id in untold]
            reply = replies.get(line.call)
            said = messages.get(reply.message) if reply else None
            yield Call(line, sent, spends.get(line.call), reply, said)
        elif isinstance(line, Reply):
            untold.pop(line.message, None)
        elif line.kind not in _TOLD_ELSEWHERE:
            yield Remark(line.kind, line.at, *_remark(line))


def blocks(message: Message) -> list[str | Gallery]:
    """Its texts, and between them its pictures."""
    found: list[str | Gallery] = []
    for part in message.parts:
        if isinstance(part, str):
            found += [part.strip()] if part.strip() else []
            continue
        label = ""
        if found and isinstance(found[-1], str) and len(found[-1]) <= _LONGEST_LABEL:
            label = str(found.pop())
        if found and isinstance(found[-1], list):
            found[-1].append((label, part))
        else:
            found.append([(label, part)])
    return found


def _remark(line: Line) -> tuple[str, list[Span]]:
    match line:
        case lines.Search():
            return line.query, [(match.position, match.position) for match in line.moments]
        case lines.Step() if line.start is not None and line.end is not None:
            return line.text, [(line.start, line.end)]
        case lines.Step():
            return line.text, []
        case lines.Provisional():
            return f"{line.choice}. {line.text}" if line.choice else line.text, []
        case Line(kind="forget"):
            return "An earlier picture or text was dropped or cut, to make room in the context.", []
    fields = line.model_extra or {}
    return str(fields.get("text") or fields.get("reason") or _spelled(fields)), []


def _readable(text: str) -> str:
    try:
        return _spelled(json.loads(text)) if text.lstrip().startswith("{") else text
    except (ValueError, RecursionError):
        return text


def _spelled(value: object, inner: bool = False) -> str:
    """JSON with less punctuation, and without the values that are empty."""
    match value:
        case dict():
            pairs = ((name.replace("_", " "), _spelled(item, True)) for name, item in value.items())
            fields = " · ".join(f"{name}: {text}" for name, text in pairs if text)
            return f"({fields})" if inner and fields else fields
        case list():
            return ", ".join(_spelled(item, True) for item in value)
        case float():
            return str(round(value, 2))
    return "" if value is None else str(value)
