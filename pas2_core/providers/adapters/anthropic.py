"""The adapter for Anthropic, on its OpenAI-compatible API."""

import re
from typing import Any

from .compatible import Compatible, cards_of


class Anthropic(Compatible):
    api_path = "/v1"

    def cards(self) -> list[dict[str, Any]]:
        """List the models through Anthropic's own API, which has other headers and pages of 20."""
        headers = {"x-api-key": self.key, "anthropic-version": "2023-06-01"}
        url = self.url("models").copy_merge_params({"limit": 1000})
        return cards_of(self.provider, self.get(url, headers))

    def is_listed_as(self, name: str, listed: str) -> bool:
        """An alias, such as `claude-haiku-4-5`, is listed only with the date of its release."""
        undated = re.sub(r"-\d{8}$", "", listed)
        aliases = (undated, f"{undated}-latest", f"{undated}-0")
        return name in aliases or super().is_listed_as(name, listed)
