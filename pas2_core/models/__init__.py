"""The shapes that cross a boundary: between stages, into Redis, out to users."""

from pas2_core.conversation import Message, Passage

from .chat import Chat, Meter, Prompt, Reply
from .progress import ENDED, STAGES, Event, Lane, Status
from .request import MAX_PARAPHRASES, CheckRequest, Models, parse_request
from .result import (
    Answer,
    CheckResult,
    Claim,
    ClaimStatus,
    ConflictingFact,
    Evidence,
    HallucinationJudgment,
    Method,
    Notice,
    Quote,
    Stance,
    Timings,
    Usage,
    Verdict,
)
from .state import FORMAT_VERSION, CheckState, Collected, Paraphrased, Slot
from .steps import JUDGE, PARAPHRASE, Step, StepKind

__all__ = [
    "ENDED",
    "FORMAT_VERSION",
    "JUDGE",
    "MAX_PARAPHRASES",
    "PARAPHRASE",
    "STAGES",
    "Answer",
    "Chat",
    "CheckRequest",
    "CheckResult",
    "CheckState",
    "Claim",
    "ClaimStatus",
    "Collected",
    "ConflictingFact",
    "Event",
    "Evidence",
    "HallucinationJudgment",
    "Lane",
    "Message",
    "Meter",
    "Method",
    "Models",
    "Notice",
    "Paraphrased",
    "Passage",
    "Prompt",
    "Quote",
    "Reply",
    "Slot",
    "Stance",
    "Status",
    "Step",
    "StepKind",
    "Timings",
    "Usage",
    "Verdict",
    "parse_request",
]
