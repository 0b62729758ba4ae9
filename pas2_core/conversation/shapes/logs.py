"""What logs, data sets and evaluation tools put around messages."""

import json
from contextlib import suppress
from typing import Any

from ..builder import Conversation, as_text, objects
from ..message import role_named
from . import openai

#: Keys that promptfoo writes beside a provider's `output`.
_PROMPTFOO_KEYS = {"tokenUsage", "cached", "latencyMs", "finishReason", "guardrails"}
#: The usual names of a traced function's argument that holds the question.
_ARGUMENTS = ("messages", "question", "query", "input", "prompt", "user_input", "message", "text")
_PAIRS = (("user", "assistant"), ("human", "ai"), ("question", "answer"))


def item(value: dict[str, Any], chat: Conversation) -> bool:
    asks = chat.speaker == "user"
    match value:
        case {"messages": [dict() | list(), *_] as messages} if asks or _has_roles(messages):
            if system := value.get("system"):  # A request's body, or the state of a graph.
                chat.begin("system", system)
            chat.tools = value.get("tools") or objects([value.get("toolConfig")])
            chat.read(messages)
        case {"from": "function_call", "value": calls}:  # ShareGPT keeps the call as JSON text.
            with suppress(ValueError, TypeError):
                calls = json.loads(calls)
            openai.message({"tool_calls": calls if isinstance(calls, list) else [calls]}, chat)
        case {"from": name, "value": content} | {"pair": [name, content]} if role_named(name):
            openai.item({"role": name, "content": content}, chat)
        case {"pair": [asked, answered]}:
            chat.begin("user", asked)
            chat.begin("assistant", answered)
        case _ if asks and (pair := next((p for p in _PAIRS if value.keys() >= {*p}), None)):
            chat.read({"pair": [value[pair[0]], value[pair[1]]]})
        case {"args": list(args), "kwargs": dict(named)} if asks:  # Langfuse's decorator.
            given = [named[name] for name in _ARGUMENTS if name in named] + args
            texts = [each for each in (*given, *named.values()) if isinstance(each, str)]
            chat.read(next((each for each in given if _is_question(each)), texts[:1]))
        case {"status_code": int(status), "body": body}:  # A line of OpenAI's batch output.
            chat.fail(f"status {status}") if status >= 400 else chat.read(body)
        case {"error": {"message": _} | str() as cause} if cause and not value.get("output"):
            chat.fail(cause)
        case {"output": output} if not asks and (len(value) == 1 or _PROMPTFOO_KEYS & value.keys()):
            chat.read(output if _has_roles([output]) else as_text(output))
        case _:
            return False
    return True


def _has_roles(messages: list[Any]) -> bool:
    first = next(iter(objects(messages)), {})
    return "lc" in first or bool(role_named(first.get("role") or first.get("type")))


def _is_question(value: object) -> bool:
    inner = value.get("messages") if isinstance(value, dict) else value
    return isinstance(value, str) or (isinstance(inner, list) and _has_roles(inner))
