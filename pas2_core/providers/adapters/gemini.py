"""The adapter for Google's Gemini, on its OpenAI-compatible API."""

from typing import Any

from pas2_core.providers.base import Call
from pas2_core.providers.failures import ErrorReply

from .compatible import Compatible

#: What Google documents for a call that another model made, or whose signature was not logged.
_NO_SIGNATURE = "skip_thought_signature_validator"


class Gemini(Compatible):
    api_path = "/v1beta/openai"

    def body(self, call: Call) -> dict[str, Any]:
        """Gemini 3 wants a signature on a turn's first tool call, so add one where it is
        missing."""
        body = super().body(call)
        for turn in body["messages"]:
            if (calls := turn.get("tool_calls")) and not calls[0].get("extra_content"):
                calls[0]["extra_content"] = {"google": {"thought_signature": _NO_SIGNATURE}}
        return body

    def cause(self, reply: ErrorReply) -> str:
        # Gemini says this of a country or a model that the free tier does not serve.
        if reply.status == 400 and '"failed_precondition"' in reply.text:
            return "no_quota"
        return super().cause(reply)
