"""The adapter for OpenRouter, which states each call's cost."""

from typing import Any

from pas2_core.errors import ProviderError
from pas2_core.models import Usage
from pas2_core.providers.base import Call, Exchange
from pas2_core.providers.limits import number

from .compatible import Compatible


class OpenRouter(Compatible):
    def usage(self, call: Call, completion: dict[str, Any], exchange: Exchange) -> Usage:
        """Use the cost that OpenRouter states, which depends on the provider that it chose."""
        usage, stated = super().usage(call, completion, exchange), completion.get("usage")
        cost = number(stated.get("cost")) if isinstance(stated, dict) else None
        if cost is not None and call.model not in self.settings.prices:
            usage.cost = cost
        return usage

    def cards(self) -> list[dict[str, Any]]:
        """List the models. OpenRouter's list is public, so the key is tried on another route."""
        try:
            self.get(self.url("key"))
        except ProviderError as error:
            if error.code == "bad_key":
                raise
        return super().cards()

    def is_listed_as(self, name: str, listed: str) -> bool:
        """A routing variant, such as `:nitro`, and the user's own `@preset/` are not listed."""
        base = name.partition("@preset/")[0].partition(":")[0]
        return base in ("", listed) or super().is_listed_as(name, listed)
