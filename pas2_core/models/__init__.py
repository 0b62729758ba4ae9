"""The shapes that cross a boundary: between stages, into Redis, out to users."""

from .chat import Chat, Message, Meter, Prompt, Reply
from .progress import ENDED, STAGES, Event, Lane, Status
from .request import MAX_PARAPHRASES, CheckRequest, Models, parse_request
from .result import (
    Answer,
    CheckResult,
    ConflictingFact,
    HallucinationJudgment,
    Notice,
    Quote,
    Stance,
    Timings,
    Usage,
    Verdict,
)
from .state import FORMAT_VERSION, CheckState, Collected, Plan, Slot

__all__ = [
    "ENDED",
    "FORMAT_VERSION",
    "MAX_PARAPHRASES",
    "STAGES",
    "Answer",
    "Chat",
    "CheckRequest",
    "CheckResult",
    "CheckState",
    "Collected",
    "ConflictingFact",
    "Event",
    "HallucinationJudgment",
    "Lane",
    "Message",
    "Meter",
    "Models",
    "Notice",
    "Plan",
    "Prompt",
    "Quote",
    "Reply",
    "Slot",
    "Stance",
    "Status",
    "Timings",
    "Usage",
    "Verdict",
    "parse_request",
]
