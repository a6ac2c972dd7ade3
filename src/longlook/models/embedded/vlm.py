"""A vision-language model in this process, behind the `Model` interface."""

import torch
from torch import Tensor

from longlook import cache
from longlook.models import textual
from longlook.models.embedded import grammar
from longlook.models.embedded.engine import Engine, Prompt, Writing
from longlook.models.embedded.worker import Worker
from longlook.models.limits import Limits
from longlook.models.messages import Message, Reply, Request, Spend
from longlook.models.model import ModelError

_SMALL_PARAMETERS = 3e9
_LEAD_IN = "Answer:"  # written for the model, so that its very next token is the choice


class EmbeddedModel:
    priced = True

    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self.small = f"local:{name}", engine.parameters < _SMALL_PARAMETERS
        side = engine.picture_side
        self.limits = Limits(
            max_pictures=256, picture_side=side, picture_pixels=side**2, context_tokens=engine.context_tokens
        )
        self._engine, self._worker = engine, Worker()
        cache.trim()

    def worst_case(self, request: Request) -> Spend:
        return Spend(len(self._engine.ids(_prompt(request))), output_tokens=request.max_tokens)

    async def reply(self, request: Request) -> Reply:
        try:
            return await self._worker.run(lambda: self._reply(request))
        except torch.OutOfMemoryError:
            raise ModelError(
                f"{self.name} ran out of memory. Lower --max-frames or use a smaller model."
            ) from None

    def _reply(self, request: Request) -> Reply:
        length = self.worst_case(request).input_tokens
        if length + request.max_tokens > self.limits.context_tokens:
            raise ModelError(
                f"The prompt has {length} tokens, and {self.name} holds {self.limits.context_tokens} "
                "with its reply. Lower --max-frames or use a larger model."
            )
        labels = [self._engine.encode(f" {choice}")[0] for choice in request.choices]
        if labels and len(set(labels)) == len(labels):
            return self._score(request, length, labels)
        return self._write(request, length)

    def _score(self, request: Request, length: int, labels: list[int]) -> Reply:
        """The choices start with different tokens, so one step scores them all."""
        scores: dict[str, float] = {}

        def note(_: list[int], logits: Tensor) -> Tensor:
            scores.update(zip(request.choices, logits[labels].float().softmax(dim=0).tolist(), strict=True))
            return logits

        written = self._engine.write(_prompt(request), Writing(1, 0, note, bool, self._worker.checkpoint))
        best = max(scores, key=scores.__getitem__)
        return Reply(Message("assistant", [best]), Spend(length, written.cached, 1), scores=scores)

    def _write(self, request: Request, length: int) -> Reply:
        engine = self._engine

        def has_stop(tokens: list[int]) -> bool:
            return any(stop in engine.decode(tokens[-32:]) for stop in request.stop)

        guide = self._constraint(request) or (lambda _, logits: logits)
        writing = Writing(request.max_tokens, request.temperature, guide, has_stop, self._worker.checkpoint)
        written = engine.write(_prompt(request), writing)
        text = (("" if request.choices else request.prefill) + engine.decode(written.tokens)).lstrip()
        stops = [text.find(stop) + len(stop) for stop in request.stop if stop in text]
        message = Message("assistant", [text[: min(stops, default=None)].rstrip()])
        return Reply(
            textual.with_calls(message) if request.tools else message,
            Spend(length, written.cached, len(written.tokens)),
            "finished" if stops or written.tokens[-1] in engine.ends else "cut_off",
        )

    def _constraint(self, request: Request) -> grammar.Constraint | None:
        if request.choices:
            rules = grammar.choice_grammar(request.choices)
        elif schema := textual.as_text(request).schema:
            rules = grammar.json_grammar(schema)
        else:
            return None
        return grammar.Constraint(self._engine.vocabulary, rules, request.max_tokens)


def _prompt(request: Request) -> Prompt:
    messages, start = textual.as_text(request).messages, _LEAD_IN if request.choices else request.prefill
    return Prompt([*messages, Message("assistant", [start])] if start else messages, begun=bool(start))
