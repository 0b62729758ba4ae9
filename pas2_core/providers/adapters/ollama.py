"""The adapter for Ollama, on its OpenAI-compatible API."""

import math
from typing import Any

from pas2_core.errors import ProviderError
from pas2_core.models import Reply
from pas2_core.providers.base import Call, Diagnosis, Exchange, estimated_tokens
from pas2_core.providers.failures import MESSAGES

from .compatible import Compatible, cards_of

#: Ollama cuts a prompt to the context's size or to half of it: a multiple of this many tokens.
_CONTEXT_STEP = 2048
#: How many tokens a cut prompt may be from a multiple of `_CONTEXT_STEP`.
_CONTEXT_SLACK = 3


class Ollama(Compatible):
    messages = MESSAGES | {
        "unknown_model": "{model} is not on the Ollama server: fetch it with `ollama pull`.",
        "connection": "The connection to {model} failed: start `ollama serve`, or check {URL}.",
    }

    def body(self, call: Call) -> dict[str, Any]:
        """Default to temperature 0: at Ollama's default of 1, a small model contradicts itself."""
        return {"temperature": 0, **super().body(call)}

    def read(self, call: Call, exchange: Exchange) -> Reply:
        reply = super().read(call, exchange)
        counted = reply.usage.input_tokens
        if counted and _was_cut(estimated_tokens(call.prompt), counted):
            error = ProviderError(
                "prompt_too_long",
                f"{call.model} read only {counted:,} tokens of the prompt: "
                "raise OLLAMA_CONTEXT_LENGTH on the Ollama server, or shorten the context.",
            )
            error.usage = reply.usage
            raise error
        return reply

    def cards(self) -> list[dict[str, Any]]:
        """List the models. With none pulled, Ollama's list is null."""
        listing = self.get(self.url("models"))
        empty = isinstance(listing, dict) and listing.get("data", []) is None
        return [] if empty else cards_of(self.provider, listing)

    def unlisted(self, name: str) -> Diagnosis:
        return Diagnosis("problem", f"Ollama answers, but lacks it: run `ollama pull {name}`.")


def _was_cut(estimated: int, counted: int) -> bool:
    """Ollama cuts a prompt in silence: it drops whole turns, or keeps a round number of tokens."""
    if estimated < _CONTEXT_STEP:
        return False
    is_round = abs(math.remainder(counted, _CONTEXT_STEP)) <= _CONTEXT_SLACK
    return counted < estimated / 2 or (is_round and counted < estimated)
