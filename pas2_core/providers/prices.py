"""Looks up models' prices, and works out a call's cost. An unknown price is None, never zero."""

from functools import lru_cache

from pas2_core.errors import SettingsError
from pas2_core.models import Usage
from pas2_core.settings import Settings, needs_model, provider_of

from .wire import Tokens

#: US dollars per million input tokens, and per million output tokens.
Price = tuple[float, float]

#: `genai-prices` has these names at an older release's price, or not at all.
_ALIASES = {
    "mistral:mistral-large-latest": "mistral-large-4",
    "mistral:ministral-3b-latest": "ministral-3b-2512",
    "mistral:ministral-14b-latest": "ministral-14b-2512",
}
#: Some models charge more for a long prompt, from a whole number of thousands of tokens upward.
_TIER_STEP = 1000


def price_of(model: str, settings: Settings) -> Price | None:
    rates = _rates(model, settings, _TIER_STEP)
    return rates and (rates[0], rates[1])


def billed(model: str, tokens: Tokens, settings: Settings) -> Usage:
    """The usage of one call."""
    usage = Usage(calls=1, input_tokens=tokens.input, output_tokens=tokens.output, cost=None)
    prompt_size = max(1, -(-(tokens.input or 0) // _TIER_STEP)) * _TIER_STEP
    if (rates := _rates(model, settings, prompt_size)) is None:
        return usage
    sent, written, cached = rates
    if tokens.input is not None and tokens.output is not None:
        fresh = tokens.input - tokens.cached
        usage.cost = (fresh * sent + tokens.cached * cached + tokens.output * written) / 1e6
    elif not any(rates):
        usage.cost = 0.0
    return usage


def _rates(model: str, settings: Settings, prompt_size: int) -> tuple[float, float, float] | None:
    """US dollars per million input, output and cached input tokens."""
    if own := settings.prices.get(model):
        return own[0], own[1], own[2] if len(own) > 2 else own[0]
    if not needs_model(model):
        return 0.0, 0.0, 0.0
    try:
        preset = settings.preset(provider_of(model))
    except SettingsError:
        return None
    if preset.free:
        return 0.0, 0.0, 0.0
    # A named endpoint has no price list: what it charges is its operator's business.
    name = _ALIASES.get(model) or model.partition(":")[2].removeprefix("models/")
    return _listed(preset.prices, name, prompt_size) if preset.prices else None


@lru_cache(maxsize=4096)
def _listed(provider_id: str, name: str, prompt_size: int) -> tuple[float, float, float] | None:
    import genai_prices  # Its table takes a quarter of a second to load.

    def sample(cached: int) -> tuple[float, float]:
        usage = genai_prices.Usage(
            input_tokens=prompt_size, cache_read_tokens=cached, output_tokens=prompt_size
        )
        price = genai_prices.calc_price(usage, name, provider_id=provider_id)
        return (
            float(price.input_price * 10**6 / prompt_size),
            float(price.output_price * 10**6 / prompt_size),
        )

    try:
        return *sample(cached=0), sample(cached=prompt_size)[0]
    except LookupError:
        return None
