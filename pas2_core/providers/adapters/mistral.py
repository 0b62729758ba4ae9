"""The adapter for Mistral, which is strict about the order of turns and the ids of tool calls."""

from datetime import date
from hashlib import sha256
from typing import Any

from pas2_core.errors import ProviderError
from pas2_core.models.calls import Allowance
from pas2_core.providers.base import Call, Exchange
from pas2_core.providers.limits import allowance

from .compatible import Compatible, day_of

_TOOL_ID_LENGTH = 9


class Mistral(Compatible):
    api_path = "/v1"
    #: The models that have rejected another provider's tool call ids.
    _strict_about_ids: frozenset[str] = frozenset()

    def body(self, call: Call) -> dict[str, Any]:
        body = super().body(call)
        turns = _accepted_order(body["messages"])
        if call.name in self._strict_about_ids:
            turns = list(map(_with_short_ids, turns))
        if "tools" in body:
            body["tools"] = list(map(_with_parameters, body["tools"]))
        return body | {"messages": turns}

    def learn(self, call: Call, body: dict[str, Any], error: ProviderError) -> bool:
        if "tool call id" in error.detail.lower():
            self._strict_about_ids |= {call.name}
            return self.body(call) != body
        return super().learn(call, body, error)

    def allowances(self, exchange: Exchange) -> tuple[Allowance | None, Allowance | None]:
        requests, tokens = super().allowances(exchange)
        return (
            allowance(exchange.headers, "req-minute") or requests,
            allowance(exchange.headers, "tokens-minute") or tokens,
        )

    def listing(self) -> dict[str, date | None]:
        return {
            str(name): day_of(card.get("deprecation"))
            for card in self.cards()
            for name in (card["id"], *(card.get("aliases") or ()))
        }


def _accepted_order(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Mistral rejects an empty assistant turn, and a system turn after the chat has begun."""
    kept = [
        turn
        for turn in turns
        if turn["role"] != "assistant" or turn.get("tool_calls") or turn["content"].strip()
    ]
    return sorted(kept, key=lambda turn: turn["role"] != "system")


def _with_parameters(tool: dict[str, Any]) -> dict[str, Any]:
    """OpenAI lets a function that takes nothing leave out its `parameters`. Mistral does not."""
    function = tool.get("function")
    if not isinstance(function, dict) or function.get("parameters") is not None:
        return tool
    return tool | {"function": function | {"parameters": {"type": "object", "properties": {}}}}


def _with_short_ids(turn: dict[str, Any]) -> dict[str, Any]:
    """Some of Mistral's models take only ids of nine letters and digits."""

    def short(call_id: object) -> str:
        return sha256(str(call_id).encode()).hexdigest()[:_TOOL_ID_LENGTH]

    if "tool_call_id" in turn:
        return turn | {"tool_call_id": short(turn["tool_call_id"])}
    if "tool_calls" in turn:
        return turn | {"tool_calls": [c | {"id": short(c["id"])} for c in turn["tool_calls"]]}
    return turn
