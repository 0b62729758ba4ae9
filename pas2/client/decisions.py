"""A guard's decision, and how it follows from a result or from a failure."""

import logging
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field, ValidationError

from pas2_core.errors import (
    BacklogFull,
    InvalidRequest,
    JobCancelled,
    JobNotFound,
    Unavailable,
    first_problem,
)
from pas2_core.jobs.submitting import BudgetSpent
from pas2_core.models import CheckResult, Notice
from pas2_core.settings.judge_registry import cost_of_judge

Reason = Literal["passed", "refused", "flagged", "timeout", "unavailable", "inconclusive"]
OnFailure = Literal["allow", "block"]

REASONS: tuple[Reason, ...] = get_args(Reason)
MAX_TIMEOUT = 3600

log = logging.getLogger(__name__)


class NoWorker(Unavailable):
    """Nobody would take the check."""


_CAUSES = (
    (JobCancelled, "cancelled"),
    (JobNotFound, "cancelled"),
    (NoWorker, "no_worker"),
    (BudgetSpent, "daily_budget"),
    (BacklogFull, "backlog_full"),
)


class GuardDecision(BaseModel):
    """Whether an answer may be shown."""

    allowed: bool
    reason: Reason
    result: CheckResult | None = Field(None, description="Null unless the check ended in time")
    message: str = Field("", description="Why, for people. It may quote the answer")
    cause: str | None = Field(None, description="A code for why the answer could not be checked")
    text: str | None = Field(None, description="What may be shown: the answer, or its repair")

    def about(self, answer: str | None) -> Self:
        """With its `text`, for that answer."""
        repair = self.result.repaired_response if self.result else None
        return self.model_copy(update={"text": answer if self.allowed else repair})

    def __bool__(self) -> bool:
        """So that `if client.guard(...)` does not let every answer through."""
        return self.allowed


class GuardPolicy(BaseModel):
    """How long a guard may take, and how it decides."""

    timeout: float | None = Field(
        None,
        gt=0,
        le=MAX_TIMEOUT,
        description="Seconds to decide in. By default they fit the judge",
    )
    on_failure: OnFailure = Field(
        "block", description="What a timeout, an outage or an inconclusive check means"
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="Block scores above this, in place of the judge's verdict"
    )

    @property
    def patience(self) -> float:
        """How long to wait for Redis, before the judge is known."""
        return self.timeout or cost_of_judge("facts").guard_seconds

    @classmethod
    def of(cls, timeout: float | None, on_failure: OnFailure, threshold: float | None) -> Self:
        """Raises a one-line `InvalidRequest` that names the argument."""
        try:
            return cls(timeout=timeout, on_failure=on_failure, threshold=threshold)
        except ValidationError as error:
            field, problem = first_problem(error)
            raise InvalidRequest(f"{field}: {problem}", field) from None

    def from_result(self, result: CheckResult) -> GuardDecision:
        if result.verdict == "inconclusive":
            error = result.error or Notice(code="inconclusive", message=result.summary)
            return self.failed("inconclusive", error, result)
        flagged = result.verdict == "hallucination"
        if self.threshold is not None and result.hallucination_score is not None:
            flagged = result.hallucination_score > self.threshold
        reason: Reason = "flagged" if flagged else "passed"
        if result.verdict == "refused":
            reason = "refused"
        return GuardDecision(
            allowed=reason != "flagged", reason=reason, result=result, message=result.summary
        )

    def from_error(self, error: Exception) -> GuardDecision:
        if isinstance(error, TimeoutError):
            return self.failed(
                "timeout", Notice(code="timeout", message="The check did not end in time.")
            )
        code = next(
            (code for kind, code in _CAUSES if isinstance(error, kind)), "redis_unavailable"
        )
        reason: Reason = "inconclusive" if code == "cancelled" else "unavailable"
        return self.failed(reason, Notice(code=code, message=str(error)))

    def failed(
        self, reason: Reason, why: Notice, result: CheckResult | None = None
    ) -> GuardDecision:
        allowed = self.on_failure == "allow"
        # The message may quote users' text.
        outcome = "allowed" if allowed else "blocked"
        log.warning("A guard could not decide (%s), so the answer is %s", why.code, outcome)
        return GuardDecision(
            allowed=allowed, reason=reason, result=result, message=why.message, cause=why.code
        )
