"""Reads conversations and replies as SDKs, logs and traces hold them. It imports no SDK."""

from .builder import Conversation, UnknownShape
from .fields import NO_QUESTION, plain_fields
from .message import UNREAD_PART, Message, tool_call_text
from .passages import Passage, as_passage
from .shapes import new_conversation, read

__all__ = [
    "NO_QUESTION",
    "UNREAD_PART",
    "Conversation",
    "Message",
    "Passage",
    "UnknownShape",
    "as_passage",
    "new_conversation",
    "plain_fields",
    "read",
    "tool_call_text",
]
