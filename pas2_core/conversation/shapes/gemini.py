"""Gemini: requests, contents and responses. A stream is a list of responses."""

from typing import Any

from pydantic.alias_generators import to_camel

from ..builder import Conversation, objects, without_nulls
from ..message import role_named

_SILENT = {"thoughtSignature", "executableCode"}


def item(given: dict[str, Any], chat: Conversation) -> bool:
    match value := _on_the_wire(given):
        case {"promptFeedback": dict(feedback)} if why := _on_the_wire(feedback).get("blockReason"):
            chat.fail(f"the prompt was blocked: {why}")
        case {"candidates": list(candidates)} if all(map(_is_candidate, candidates)):
            candidate = _on_the_wire(next(iter(candidates), None))
            if not chat.said and (calls := objects(value.get("automaticFunctionCallingHistory"))):
                chat.read(calls)
                chat.close()
            chat.go_on("assistant")
            chat.content(without_nulls(candidate.get("content")).get("parts"))
            grounding = _on_the_wire(candidate.get("groundingMetadata"))
            for chunk in objects(grounding.get("groundingChunks")):
                found = _on_the_wire(_on_the_wire(chunk).get("retrievedContext"))
                chat.document(found.get("text"), found.get("title") or found.get("uri"))
            about = value.get("modelVersion"), value.get("responseId")
            chat.ended(candidate.get("finishReason"), *about)
        case {"usageMetadata": _}:
            pass
        case {"contents": contents} if chat.speaker == "user":
            config = value | _on_the_wire(value.get("config"))
            if system := config.get("systemInstruction"):
                chat.begin("system", without_nulls(system).get("parts", system))
            chat.tools = config.get("tools")
            chat.read(contents)
        case {"parts": list(parts)} if parts and not any("type" in p for p in objects(parts)):
            if "role" not in value and not (chat.speaker == "user" and len(value) == 1):
                return False
            chat.begin(role_named(value.get("role")) or "user", parts)
        case {"text": _} | {"inlineData": _} | {"fileData": _} if (
            len(value) == 1 and chat.speaker == "user"
        ):
            chat.go_on("user")
            chat.content(value)
        case _:
            return False
    return True


def block(given: dict[str, Any], chat: Conversation) -> bool:
    match value := _on_the_wire(given):
        case {"type": _}:
            return False
        case {"thought": True}:
            pass
        case {"text": str(text)}:
            chat.say(text)
        case {"functionCall": dict(call)}:
            chat.call(call.get("id"), call.get("name"), call.get("args"))
        case {"functionResponse": dict(result)}:
            failed = without_nulls(result.get("response")).get("error")
            chat.result(result.get("id"), result.get("response"), failed, result.get("name"))
        case {"codeExecutionResult": dict(result)}:
            chat.result(None, result.get("output"), result.get("outcome") != "OUTCOME_OK")
        case {"inlineData": _} | {"fileData": _}:
            chat.attachment()
        case _:
            return value.keys() <= _SILENT
    return True


def _is_candidate(candidate: object) -> bool:
    found = _on_the_wire(candidate)
    return isinstance(found.get("content"), dict) or bool(
        found.keys() & {"finishReason", "groundingMetadata"}
    )


def _on_the_wire(value: object) -> dict[str, Any]:
    """The SDK dumps its keys in snake_case."""
    return {to_camel(k) if "_" in k else k: v for k, v in without_nulls(value).items()}
