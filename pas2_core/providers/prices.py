"""What a model costs. An unknown price is None, never zero."""

from functools import cache

from pas2_core.models import Usage
from pas2_core.settings import Settings, needs_model, provider_of

#: US dollars per million input tokens, and per million output tokens.
Price = tuple[float, float]


def price_of(model: str, settings: Settings) -> Price | None:
    if model in settings.prices:
        return settings.prices[model]
    provider = provider_of(model)
    if provider == "local" or not needs_model(model):
        return (0.0, 0.0)
    # What a named endpoint charges is its operator's business, whatever the model's name.
    return _listed(provider, model.partition(":")[2]) if provider in ("mistral", "openai") else None


def cost_of(usage: Usage, price: Price | None) -> float | None:
    if price is None:
        return None
    if usage.input_tokens is None or usage.output_tokens is None:
        return None if any(price) else 0.0
    return (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6


@cache
def _listed(provider: str, name: str) -> Price | None:
    import genai_prices  # Its table takes a quarter of a second to load.

    sample = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    try:
        price = genai_prices.calc_price(sample, name, provider_id=provider)
    except LookupError:
        return None
    return float(price.input_price * 1000), float(price.output_price * 1000)
