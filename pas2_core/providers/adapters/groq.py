"""The adapter for Groq, on its OpenAI-compatible API."""

from dataclasses import replace

from pas2_core.models.calls import Allowance
from pas2_core.providers.base import Exchange
from pas2_core.providers.limits import DAY

from .compatible import Compatible


class Groq(Compatible):
    api_path = "/openai/v1"

    def allowances(self, exchange: Exchange) -> tuple[Allowance | None, Allowance | None]:
        """Groq's request headers count a day, and its token headers a minute."""
        requests, tokens = super().allowances(exchange)
        return requests and replace(requests, window=DAY), tokens
