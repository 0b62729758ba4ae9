"""PAS2 detects hallucinations by asking one question in several wordings.

The names in `__all__` are the public API. They load on first use, so that a web backend pays only
for what it takes.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pas2_core import VERSION

if TYPE_CHECKING:
    from pas2_core.errors import BacklogFull as BacklogFull
    from pas2_core.errors import IdempotencyConflict as IdempotencyConflict
    from pas2_core.errors import InvalidRequest as InvalidRequest
    from pas2_core.errors import JobCancelled as JobCancelled
    from pas2_core.errors import JobNotFound as JobNotFound
    from pas2_core.errors import PAS2Error as PAS2Error
    from pas2_core.errors import SettingsError as SettingsError
    from pas2_core.errors import Unavailable as Unavailable
    from pas2_core.models import Answer as Answer
    from pas2_core.models import CheckRequest as CheckRequest
    from pas2_core.models import CheckResult as CheckResult
    from pas2_core.models import Claim as Claim
    from pas2_core.models import ClaimStatus as ClaimStatus
    from pas2_core.models import ConflictingFact as ConflictingFact
    from pas2_core.models import Event as Event
    from pas2_core.models import Evidence as Evidence
    from pas2_core.models import HallucinationJudgment as HallucinationJudgment
    from pas2_core.models import Lane as Lane
    from pas2_core.models import Message as Message
    from pas2_core.models import Method as Method
    from pas2_core.models import Notice as Notice
    from pas2_core.models import Passage as Passage
    from pas2_core.models import Quote as Quote
    from pas2_core.models import Stance as Stance
    from pas2_core.models import Status as Status
    from pas2_core.models import Timings as Timings
    from pas2_core.models import Usage as Usage
    from pas2_core.models import Verdict as Verdict
    from pas2_core.settings import Settings as Settings

    from .client import AsyncBatch as AsyncBatch
    from .client import AsyncClient as AsyncClient
    from .client import AsyncJob as AsyncJob
    from .client import Batch as Batch
    from .client import BatchCounts as BatchCounts
    from .client import Client as Client
    from .client import GuardDecision as GuardDecision
    from .client import Job as Job
    from .client.streams import AsyncGuardedStream as AsyncGuardedStream
    from .client.streams import GuardedStream as GuardedStream
    from .library import PAS2 as PAS2

__version__ = VERSION

_HOMES = {
    name: module
    for module, names in {
        "pas2_core.errors": "BacklogFull IdempotencyConflict InvalidRequest JobCancelled "
        "JobNotFound PAS2Error SettingsError Unavailable",
        "pas2_core.models": "Answer CheckRequest CheckResult Claim ClaimStatus ConflictingFact "
        "Event Evidence HallucinationJudgment Lane Message Method Notice Passage Quote Stance "
        "Status Timings Usage Verdict",
        "pas2_core.settings": "Settings",
        "pas2.client": "AsyncBatch AsyncClient AsyncJob Batch BatchCounts Client GuardDecision Job",
        "pas2.client.streams": "AsyncGuardedStream GuardedStream",
        "pas2.library": "PAS2",
    }.items()
    for name in names.split()
}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'pas2' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
