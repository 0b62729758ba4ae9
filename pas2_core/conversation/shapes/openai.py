"""OpenAI's chat completions: messages, completions and streamed chunks. Many others copy them."""

from typing import Any

from ..builder import Conversation, objects, without_nulls
from ..message import role_named

_MEDIA = (
    *("image_url", "image", "input_image", "audio", "input_audio", "video", "video_url"),
    *("file", "input_file", "document_url"),
)
#: The helper repeats each chunk in events of these kinds.
_HELPER_EVENTS = ("content.", "refusal.", "tool_calls.", "logprobs.")
_REASONING = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "reasoning_text")


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"choices": list(choices)} if all(map(_is_choice, choices)) and (
            choices or value.keys() & {"object", "usage", "model", "prompt_filter_results"}
        ):
            _completion(value, chat)
        case {"type": "chunk", "chunk": dict(chunk)}:  # The SDK's `stream` helper.
            _completion({"choices": []} | chunk, chat)
        case {"type": str(kind)} if kind.startswith(_HELPER_EVENTS):
            pass
        case {"role": name} if role := role_named(name):
            chat.begin(role)
            if role == "tool":
                _result(value, chat)
            else:
                message(value, chat)
        case {"role": _, "content": _}:
            chat.refuse("must be system, user, assistant or tool", "role")
        case _:
            return False
    return True


def block(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            chat.say(text)
        case {"type": "refusal", "refusal": str(text)}:
            if not any(chat.pieces):
                chat.outcome = "refused"
            chat.say(text)
        case {"type": kind} if kind in _MEDIA:
            chat.attachment()
        case _:
            return value.get("type") in _REASONING
    return True


def message(value: dict[str, Any], chat: Conversation) -> None:
    chat.content(value.get("content"))
    if isinstance(refusal := value.get("refusal"), str) and refusal and not value.get("content"):
        chat.say(refusal)
        chat.outcome = "refused"
    for cited in objects(without_nulls(value.get("context")).get("citations")):  # Azure's.
        chat.document(cited.get("content"), cited.get("title"))
    if value.get("images"):  # Ollama's.
        chat.attachment()
    calls = value.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        chat.refuse("has tool_calls that are not a list of objects")
    for call in calls:
        if "name" in call and "function" not in call:  # LangChain's and ShareGPT's.
            chat.call(call.get("id"), call["name"], call.get("args", call.get("arguments")))
        else:
            chat.keep_call(call)
    if not calls and (function := value.get("function_call")):  # What came before `tool_calls`.
        chat.keep_call({"type": "function", "function": function})


def _result(value: dict[str, Any], chat: Conversation) -> None:
    failed = value.get("status") == "error" or value.get("is_error")
    name = value.get("tool_name") or value.get("name")
    chat.result(value.get("tool_call_id"), value.get("content"), failed, name)


def _is_choice(choice: object) -> bool:
    return (
        not without_nulls(choice).keys().isdisjoint({"message", "delta", "finish_reason", "index"})
    )


def _completion(value: dict[str, Any], chat: Conversation) -> None:
    """Its answer is its first choice. A chunk of usage, or of Azure's filters, has none."""
    choices = objects(value["choices"])
    choice = next((each for each in choices if not each.get("index")), {})
    chat.go_on("assistant")
    if "message" in choice:
        message(without_nulls(choice["message"]), chat)
    else:
        delta = without_nulls(choice.get("delta")) or {"content": choice.get("text")}
        message(delta | {"tool_calls": None}, chat)
        for piece in objects(delta.get("tool_calls")):
            function = without_nulls(piece.get("function"))
            call = piece.get("id"), function.get("name"), function.get("arguments")
            chat.call_piece(piece.get("index"), *call)
    chat.ended(choice.get("finish_reason"), value.get("model"), value.get("id"))
