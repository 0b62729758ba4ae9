"""Ollama's replies to `chat` and `generate`. A stream is a list of them."""

from typing import Any

from ..builder import Conversation, without_nulls
from .openai import message


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"message": {"role": _}} | {"response": str()} if "done" in value or (
            {"model", "created_at"} <= value.keys()
        ):
            chat.go_on("assistant")
            message(without_nulls(value.get("message")) or {"content": value["response"]}, chat)
            ending = (
                "incomplete" if value.get("done") is False else value.get("done_reason", "stop")
            )
            chat.ended(ending, value.get("model"))
        case {"prompt": str(prompt), "model": _} if chat.speaker == "user":
            if system := value.get("system"):
                chat.begin("system", system)
            chat.begin("user", prompt)
        case _:
            return False
    return True
