"""The chat-completions format, which Mistral and OpenAI share but for details.

Replies are read from their JSON, not through the SDKs' models, which refuse some replies that are
usable and accept some that are not.
"""

import json
import re
from typing import Any, Literal

from pas2_core.errors import ProviderError
from pas2_core.models import Prompt, Reply, Usage

from .base import JsonMode

_THINKING = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the block in the prompt, so that the reply has only its end.
_THINKING_END = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL | re.IGNORECASE)


def request_body(name: str, prompt: Prompt, mode: JsonMode, max_tokens: str) -> dict[str, Any]:
    """`max_tokens` is this provider's name for the limit. Reasoning models refuse the sampling
    fields, so none is sent unless it was set."""
    body: dict[str, Any] = {
        "model": name,
        "messages": [{"role": m.role, "content": m.content} for m in prompt.messages],
    }
    if prompt.temperature is not None:
        body["temperature"] = prompt.temperature
    if prompt.max_tokens is not None:
        body[max_tokens] = prompt.max_tokens
    if mode == "json_schema":
        schema = {"name": prompt.role, "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": mode, "json_schema": schema}
    elif mode == "json_object":
        body["response_format"] = {"type": mode}
    return body | prompt.extra_body


def read_reply(model: str, body: bytes) -> Reply:
    """Read the body of a 200. One with no answer in it is a transient `bad_reply`."""

    def broken(how: str) -> ProviderError:
        return ProviderError("bad_reply", f"{model} sent a reply {how}.")

    try:
        data = json.loads(body)
        choice = data["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        text, refusal = _text(message.get("content")), _text(message.get("refusal"))
    except (ValueError, RecursionError):
        raise broken("that is not JSON") from None
    except (LookupError, TypeError, AttributeError):
        raise broken("with no choices") from None

    outcome: Literal["ok", "cut_off", "refused", "filtered"] = "ok"
    if refusal and not text:
        text, outcome = refusal, "refused"
    elif finish == "content_filter":
        outcome = "filtered"
    elif finish in ("length", "model_length"):
        outcome = "cut_off"
    elif finish == "error":
        raise broken("that ended in an error")
    elif not text:
        raise broken("with no text")
    reported = _text(data.get("model")) or model.partition(":")[2]
    return Reply(text, outcome, reported, _usage(data.get("usage")))


def without_thinking(text: str) -> str:
    if "think" in text.lower():
        text = _THINKING_END.sub("", _THINKING.sub("", text))
    return text.strip()


def _text(content: object) -> str:
    if isinstance(content, list):
        content = "".join(map(_chunk, content))
    if not isinstance(content, str):
        return ""
    # JSON can spell half a surrogate pair, which nothing downstream could store.
    return without_thinking(content.encode(errors="replace").decode())


def _chunk(chunk: object) -> str:
    if isinstance(chunk, dict) and chunk.get("type", "text") in ("text", "output_text"):
        chunk = chunk.get("text")
    return chunk if isinstance(chunk, str) else ""


def _usage(usage: object) -> Usage:
    def count(name: str) -> int | None:
        value = usage.get(name) if isinstance(usage, dict) else None
        return value if type(value) is int and 0 <= value < 2**31 else None

    return Usage(
        calls=1,
        input_tokens=count("prompt_tokens"),
        output_tokens=count("completion_tokens"),
        cost=None,
    )
