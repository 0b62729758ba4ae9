"""Recognising an answer that declines the question."""

import re

_DECLINES = re.compile(
    r"\bi (?:do not|don['’]t) (?:know|have)|\bi(?: am|['’]m) (?:not sure|unable|not able)"
    r"|\bi (?:cannot|can['’]t) (?:answer|help|provide|say)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\b(?:however|but (?:it|the|i think|i believe))\b", re.IGNORECASE)


def is_refusal(text: str) -> bool:
    """Whether `text` declines and gives no answer. A disclaimer before an answer is no refusal."""
    declined = _DECLINES.search(text, 0, 120)
    return declined is not None and not _GOES_ON.search(text, declined.end())
