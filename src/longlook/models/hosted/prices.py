"""What tokens cost: the user's own figures, or the list that comes with genai-prices."""

from dataclasses import dataclass
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice

from longlook.errors import InputError
from longlook.models.hosted.endpoint import Endpoint
from longlook.settings import Settings


@dataclass(frozen=True)
class Prices:
    rates: ModelPrice | None
    """None when nobody knows them."""
    context_tokens: int | None = None
    """The price list also says this."""
    headroom: float = 1.0
    """How far above these rates a call may be billed."""

    @property
    def paid(self) -> bool:
        return self.most(1, 1) > 0

    def cost(self, input_tokens: int, output_tokens: int, cached: int = 0, cache_written: int = 0) -> float:
        if self.rates is None:
            return 0.0
        cached = min(cached, input_tokens)
        usage = Usage(
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=min(cache_written, input_tokens - cached),
        )
        return float(self.rates.calc_price(usage)["total_price"])

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """Writing a prompt to the cache can cost more than not caching it."""
        written = self.cost(input_tokens, output_tokens, cache_written=input_tokens)
        return self.headroom * max(written, self.cost(input_tokens, output_tokens))


def prices_of(endpoint: Endpoint, settings: Settings) -> Prices:
    listed = _listed(endpoint)
    if (settings.input_price, settings.cached_price, settings.output_price) == (None, None, None):
        return listed
    if settings.input_price is None or settings.output_price is None:
        raise InputError(
            "A price is only partly set. Set both LONGLOOK_INPUT_PRICE and LONGLOOK_OUTPUT_PRICE, "
            "in dollars per million tokens."
        )
    cached = settings.input_price if settings.cached_price is None else settings.cached_price
    rates = ModelPrice(
        input_mtok=Decimal(str(settings.input_price)),
        cache_read_mtok=Decimal(str(min(cached, settings.input_price))),
        output_mtok=Decimal(str(settings.output_price)),
    )
    return Prices(rates, listed.context_tokens)


def _listed(endpoint: Endpoint) -> Prices:
    if endpoint.wire == "ollama":
        free = endpoint.key is None and not endpoint.model.endswith("cloud")
        return Prices(ModelPrice() if free else None)
    try:
        if endpoint.provider:
            found = calc_price(Usage(), endpoint.model, provider_id=endpoint.provider)
        else:
            found = calc_price(Usage(), endpoint.model, provider_api_url=endpoint.address)
    except LookupError:
        return Prices(None)
    # OpenRouter picks among hosts whose prices differ. Requests tell it to stay within this headroom.
    prices = Prices(found.model_price, found.model.context_window, 2 if endpoint.wire == "openrouter" else 1)
    # The list has entries with no figures, which does not make those models free.
    return prices if prices.paid or endpoint.model.endswith(":free") else Prices(None, prices.context_tokens)
