"""From the text of an answer or a passage to its sentences, and from an answer to its claims."""

from .claims import ParsedAnswer, is_only_thinking, is_refusal, read_answer
from .excerpt import Span
from .sentences import Sentence, sentences_of

__all__ = [
    "ParsedAnswer",
    "Sentence",
    "Span",
    "is_only_thinking",
    "is_refusal",
    "read_answer",
    "sentences_of",
]
