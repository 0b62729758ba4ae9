"""The conversation that every shape's reader writes into."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pydantic_core import to_jsonable_python

from pas2_core.errors import InvalidRequest

from .message import UNREAD_PART, Message, Role
from .passages import Passage

#: Writes an object into the conversation, and says whether it knew the object's shape.
Reader = Callable[[dict[str, Any], "Conversation"], bool]

_CUT_OFF = (
    *("length", "model_length", "max_tokens", "max_output_tokens", "continuation", "pause_turn"),
    *("model_context_window_exceeded", "incomplete"),
)
_FILTERED = (
    *("content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "spii"),
    *("recitation", "blocklist", "prohibited_content", "image_safety", "language"),
)
_FAILED = (
    *("error", "failed", "cancelled", "queued", "in_progress", "schema_enforcement_failed"),
    *("malformed_function_call", "malformed_model_output", "malformed_tool_use"),
)
_PAYLOADS = ("text", "content", "source", "data", "image_url", "file_id", "file_data", "base64")
_ENDINGS = dict.fromkeys(_CUT_OFF, "cut_off") | dict.fromkeys(_FILTERED, "filtered")


class UnknownShape(InvalidRequest):
    """No reader knows an object at all, as opposed to a part of one."""


@dataclass
class _Draft:
    role: Role
    pieces: list[str] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    #: It brought tool results or documents, so it need not have text of its own.
    carried: bool = False


class Conversation:
    """An item is a message, or what holds messages. A block is a part of one message's content.

    `name` is the request's field that is being read, for errors. Text that comes with no role
    is said by `speaker`.
    """

    def __init__(
        self, name: str, speaker: Role, items: Sequence[Reader], blocks: Sequence[Reader]
    ) -> None:
        self.messages: list[Message] = []
        self.documents: list[Passage] = []
        self.tools: Any = None
        #: Each piece of text that the assistant has said, in any message.
        self.said: list[str] = []
        self.model: str | None = None
        self.id: str | None = None
        #: How the last reply ended, if not well, as `CheckRequest.response_outcome` says it.
        self.outcome: Any = None
        #: Earlier messages stayed on the provider's server.
        self.is_partial = False
        self.speaker = speaker
        self._item_readers, self._block_readers = items, blocks
        self._path = [name]
        self._draft: _Draft | None = None
        #: Calls that a stream sends in pieces, by their place in it.
        self._streamed_calls: dict[str, dict[str, str]] = {}
        self._unanswered: list[dict[str, Any]] = []

    def add(self, value: object) -> None:
        """Anything from outside: JSON values, SDK objects, or lists of either."""
        try:
            value = value.decode() if isinstance(value, bytes) else value
            plain = to_jsonable_python(
                value, bytes_mode="base64", fallback=lambda other: {"type": type(other).__name__}
            )
        except ValueError:
            self.refuse("is not JSON, or is not valid Unicode text")
        self.read(plain)

    def read(self, value: Any) -> None:
        match value:
            case str():
                self.go_on(self.speaker)
                self.say(value)
            case [str(first), second] if self.speaker == "user" and len(self._path) > 1:
                self.read({"pair": [first, second]})
            case list():
                for place, item in enumerate(value):
                    with self._inside(place):
                        self.read(item)
            case dict() if self._tried(self._item_readers, value):
                pass
            case {"type": str()} if self.go_on(self.speaker) and self.block(value):
                pass
            case _:
                keys = ", ".join(list(value)[:6])[:100] if isinstance(value, dict) else ""
                raise UnknownShape(
                    "is not a message or a reply of a shape that PAS2 knows"
                    + (f" (its keys: {keys})" if keys else "")
                    + ". Give the text, or for an answer that is JSON, the JSON as text",
                    ".".join(self._path),
                )

    def content(self, content: Any) -> None:
        """Text or blocks, for the message that was begun last."""
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, str):
                self.say(block)
            elif block is not None and not (isinstance(block, dict) and self.block(block)):
                kind = type(block).__name__
                if isinstance(block, dict):
                    kind = str(block.get("type") or next(iter(block), ""))
                self.refuse(f"has a content part of type {kind[:40]!r}, which PAS2 cannot read")

    def block(self, block: dict[str, Any]) -> bool:
        return self._tried(self._block_readers, block)

    def begin(self, role: Role, content: Any = None) -> None:
        if not (role == "assistant" and self._is_blank(role)):
            self.close()
        self._draft, self.outcome = _Draft(role), None
        self.content(content)

    def go_on(self, role: Role) -> bool:
        """Begins a message, unless this role's is open: streams send one in pieces."""
        if not (self._draft and self._draft.role == role):
            self.begin(role)
        return True

    @property
    def pieces(self) -> list[str]:
        """The open message's text so far."""
        return self._draft.pieces if self._draft else []

    def say(self, text: str) -> None:
        self.pieces.append(text)
        if self._draft and self._draft.role == "assistant":
            self.said.append(text)

    def paragraph(self) -> None:
        """Parts what was said so far from what follows."""
        if "".join(self.pieces[-1:])[-1:].strip():
            self.say("\n\n")

    def attachment(self) -> None:
        if self._draft and self._draft.role != "assistant":
            self.say(UNREAD_PART)

    def document(self, text: object, name: object = None) -> None:
        if self._draft:
            self._draft.carried = True
        if isinstance(text, str) and text.strip():
            self.documents.append(Passage(id=str(name) if name else None, text=text))

    def call(self, call_id: object, name: object, arguments: object) -> dict[str, Any]:
        """Some tools leave out the id by which providers match a result to its call."""
        number = len(self._draft.calls) if self._draft else 0
        function = {"name": str(name or ""), "arguments": as_text(arguments or {})}
        own_id = str(call_id or f"call_{len(self.messages)}_{number}")
        self.keep_call({"id": own_id, "type": "function", "function": function})
        return function

    def keep_call(self, call: dict[str, Any]) -> None:
        """Add a tool call that is already in OpenAI's form."""
        self.go_on("assistant")
        assert self._draft
        self._draft.calls.append(call)

    def call_piece(self, place: object, call_id: object, name: object, arguments: object) -> None:
        if (key := str(place)) not in self._streamed_calls:
            self._streamed_calls[key] = self.call(call_id, name, None)
            self._streamed_calls[key]["arguments"] = ""
        self._streamed_calls[key]["arguments"] += as_text(arguments or "")

    def result(
        self, call_id: object, content: Any, failed: object = False, name: object = None
    ) -> None:
        """`content` is text, blocks, or the tool's own data."""
        draft = self._draft
        if draft:
            draft.carried = True
            if draft.calls:  # The provider ran the tool itself, in the middle of its reply.
                self._keep("assistant", "", draft.calls)
                draft.calls = []
                self.paragraph()
        text = self.text_of(content)
        if failed and not re.match(r"(?i)error\b", text):
            text = f"Error: the call failed. {text}".strip()
        if not call_id and self._unanswered:
            named = (c for c in self._unanswered if name and _name_of(c) == name)
            self._unanswered.remove(call := next(named, self._unanswered[0]))
            call_id = call.get("id")
        self._keep("tool", text, call_id=str(call_id) if call_id else None)

    def text_of(self, content: Any) -> str:
        """The text of typed content blocks, or the JSON of any other data."""
        if not isinstance(content, list):
            return "" if content is None else as_text(content)
        inner = Conversation("", "tool", (), self._block_readers)
        inner.begin("tool")
        for block in content:
            if isinstance(block, str):
                inner.say(block)
            elif not (_is_block(block) and inner.block(block)):
                return as_text(content)
        self.documents += inner.documents
        return "\n".join(filter(None, inner.pieces))

    def ended(self, reason: object = None, model: object = None, reply_id: object = None) -> None:
        """What a reply says of itself. `reason` is any provider's word for why it stopped."""
        self.model = model if isinstance(model, str) and model else self.model
        self.id = reply_id if isinstance(reply_id, str) and reply_id else self.id
        if (word := str(reason).lower().partition(":")[0]) in _FAILED:
            self.fail(word.replace("_", " "))
        if reason and self.outcome != "refused":
            self.outcome = _ENDINGS.get(word)

    def fail(self, cause: object) -> NoReturn:
        said = cause.get("message") or cause.get("code") if isinstance(cause, dict) else cause
        self.refuse(f"is an error and not an answer ({str(said)[:200]})")

    def refuse(self, problem: str, *part: str) -> NoReturn:
        raise InvalidRequest(problem, ".".join([*self._path, *part]))

    def close(self) -> None:
        draft, self._draft = self._draft, None
        self._streamed_calls = {}
        if draft and (any(draft.pieces) or draft.calls or draft.role != "tool"):
            # A reply is cut into blocks in the middle of a sentence, as at each citation.
            joint = "" if draft.role == "assistant" else "\n"
            text = joint.join(filter(None, draft.pieces))
            if text or draft.calls or not draft.carried:
                self._keep(draft.role, text, draft.calls)

    def _is_blank(self, role: Role) -> bool:
        draft = self._draft
        return bool(draft and draft.role == role and not (draft.pieces or draft.calls))

    def _keep(
        self, role: Role, text: str, calls: Sequence[Any] = (), call_id: str | None = None
    ) -> None:
        if calls:
            self._unanswered = [*calls]
        self.messages.append(
            Message(role=role, content=text, tool_calls=[*calls] or None, tool_call_id=call_id)
        )

    def _tried(self, readers: Sequence[Reader], value: dict[str, Any]) -> bool:
        value = without_nulls(value)
        return any(reader(value, self) for reader in readers)

    @contextmanager
    def _inside(self, place: int) -> Iterator[None]:
        self._path.append(str(place))
        yield
        self._path.pop()


def without_nulls(value: Any) -> dict[str, Any]:
    """SDKs write null for every key that is not set. What is no object has no keys."""
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else {}


def objects(value: Any) -> list[dict[str, Any]]:
    """The dicts in `value`, without their null fields. Empty if it is no list."""
    items = value if isinstance(value, list) else ()
    return [without_nulls(item) for item in items if isinstance(item, dict)]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_block(value: object) -> bool:
    """A tool's own record may have the type "file" too, but then it has no payload."""
    found = without_nulls(value)
    return "type" in found and not found.keys().isdisjoint({*_PAYLOADS, str(found["type"])})


def _name_of(call: dict[str, Any]) -> object:
    return without_nulls(call.get("function")).get("name")
