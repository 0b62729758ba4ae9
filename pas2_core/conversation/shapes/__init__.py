"""One module for each outside shape. The first reader that knows an object takes it."""

from ..builder import Conversation
from ..message import Role
from . import anthropic, bedrock, gemini, genai, langchain, logs, ollama, openai, responses

_ITEMS = (
    responses.item,
    anthropic.item,
    gemini.item,
    bedrock.item,
    ollama.item,
    genai.item,
    langchain.item,
    openai.item,
    logs.item,
)
_BLOCKS = (openai.block, anthropic.block, genai.block, langchain.block, bedrock.block, gemini.block)


def new_conversation(name: str) -> Conversation:
    """`name` is the request's field that it is read from."""
    speaker: Role = "assistant" if name == "response" else "user"
    return Conversation(name, speaker, _ITEMS, _BLOCKS)


def read(value: object, name: str) -> Conversation:
    """Raises `InvalidRequest`."""
    conversation = new_conversation(name)
    conversation.add(value)
    conversation.close()
    return conversation
