"""What a call can cost before it is made, and what it did cost."""

from collections import Counter

from pydantic_ai.messages import ModelResponse

from longlook.models.hosted import convert, tokens
from longlook.models.hosted.families import Family
from longlook.models.hosted.prices import Prices
from longlook.models.messages import Request, Spend


class Meter:
    def __init__(self, prices: Prices, family: Family) -> None:
        self._prices = prices
        self._billed = family.tokens or self._unknown_picture
        self._in_context = family.in_context or self._billed
        # With no rule: what open models that tile a picture reach, and for money the worst of them.
        self._tiled_tokens = 3400 if prices.paid else 1200
        self._counted_tokens: dict[tuple[int, int], int] = {}
        """The most that a picture of each size can have taken, by the server's counts so far."""

    def most(self, request: Request) -> Spend:
        sent = tokens.most_input_tokens(request, self._billed) + convert.replayed_tokens(request)
        return Spend(sent, 0, request.max_tokens, self._prices.most(sent, request.max_tokens))

    def context_needed(self, request: Request) -> int:
        sent = tokens.ample_input_tokens(request, self._in_context) + convert.replayed_tokens(request)
        return sent + request.max_tokens

    def spend(self, request: Request, response: ModelResponse) -> Spend:
        usage, most = response.usage, self.most(request)
        written = usage.output_tokens or min(_likely_output(response), request.max_tokens)
        if not usage.input_tokens:  # a low guess at the cost would let the real bill pass the budget
            return Spend(
                min(tokens.likely_input_tokens(request), most.input_tokens), 0, written, most.cost_usd
            )
        if (excess := usage.input_tokens - most.input_tokens) > 0 and request.pictures:
            self._counted_tokens.clear()
            self._tiled_tokens += excess // len(request.pictures) + 100
        cost = (response.provider_details or {}).get("cost") or self._prices.cost(
            usage.input_tokens, written, usage.cache_read_tokens, usage.cache_write_tokens
        )
        return Spend(usage.input_tokens, usage.cache_read_tokens, written, float(cost))

    def tighten(self, request: Request, input_tokens: int) -> None:
        """The bound for an unknown model is loose, and would keep strategies from filling its context."""
        if self._prices.paid:
            return
        for size, count in Counter(picture.image.size for picture in request.pictures).items():
            known = self._counted_tokens.get(size, self._tiled_tokens)
            self._counted_tokens[size] = min(known, input_tokens // count)

    def _unknown_picture(self, width: int, height: int) -> int:
        tiled = self._counted_tokens.get((width, height), self._tiled_tokens)
        return max(tokens.usual_picture_tokens(width, height), tiled)


def _likely_output(response: ModelResponse) -> int:
    arguments = [call.args_as_json_str() for call in response.tool_calls]
    return max(1, tokens.likely_tokens(" ".join([response.text or "", response.thinking or "", *arguments])))
