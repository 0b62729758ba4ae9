"""Bedrock's Converse API, whose blocks and events have no type tag: the key names the kind."""

from typing import Any

from ..builder import Conversation, as_text, objects, without_nulls


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"output": {"message": {"role": _, "content": content}}}:
            chat.begin("assistant", content)
            chat.ended(value.get("stopReason"))
        case {"contentBlockStart": {"start": {"toolUse": dict(call)}} as event}:
            place = event.get("contentBlockIndex")
            chat.call_piece(place, call.get("toolUseId"), call.get("name"), "")
        case {"contentBlockDelta": {"delta": {"toolUse": dict(call)}} as event}:
            chat.call_piece(event.get("contentBlockIndex"), None, None, call.get("input"))
        case {"contentBlockDelta": {"delta": {"text": str(text)}}}:
            chat.go_on("assistant")
            chat.say(text)
        case {"messageStop": dict(stop)}:
            chat.ended(stop.get("stopReason"))
        case {"messageStart": _} | {"contentBlockStart": _} | {"contentBlockDelta": _}:
            pass
        case {"contentBlockStop": _} | {"metadata": {"usage": _, "metrics": _}}:
            pass
        case _ if len(value) == 1 and (kind := next(iter(value))).endswith("Exception"):
            chat.fail(kind)
        case _:
            return False
    return True


def block(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"citationsContent": dict(cited)}:
            chat.content(cited.get("content"))
        case {"guardContent": {"text": {"text": str(text)}}}:
            chat.say(text)
        case {"toolUse": dict(call)}:
            chat.call(call.get("toolUseId"), call.get("name"), call.get("input"))
        case {"toolResult": dict(result)}:
            texts = []
            for part in objects(result.get("content")):
                if "text" in part or "json" in part:
                    texts.append(as_text(part.get("text", part.get("json"))))
                elif part.keys() & {"document", "searchResult"}:
                    _document(part, chat)
            chat.result(result.get("toolUseId"), texts, result.get("status") == "error")
        case {"document": dict()} | {"searchResult": dict()}:
            if not _document(value, chat):
                chat.attachment()
        case {"image": dict()} | {"video": dict()} | {"audio": dict()}:
            chat.attachment()
        case _:
            return "reasoningContent" in value or "cachePoint" in value
    return True


def _document(part: dict[str, Any], chat: Conversation) -> bool:
    """False if it holds bytes and no text."""
    found = without_nulls(part.get("document") or part.get("searchResult"))
    source = without_nulls(found.get("source")) or found
    pieces = objects(source.get("content")) or [source]
    text = "\n".join(str(piece["text"]) for piece in pieces if "text" in piece)
    chat.document(text, found.get("name") or found.get("title"))
    return bool(text)
