"""What is kept of an ended job, and for how long. The scripts in `lua/` only carry this out."""

from typing import Any

from pas2_core.models import CheckRequest, CheckResult

_HOUR = 3_600_000

#: Any script may name one of these as `args.NAME`. Times are in milliseconds.
LIMITS = {
    # How many ids the lists of ended jobs, failed jobs and failures' causes hold.
    "recent_jobs": 1000,
    # How long the `archive:` keys outlive the last worker that keeps the history.
    "archive_kept_for": 30 * 24 * _HOUR,
    # While no worker keeps the history, ended jobs are still queued for it for their retention, and
    # at least this long.
    "shortest_absence": _HOUR,
    # How long a day's spending and an hour's count of traces can be read.
    "spending_kept_for": 48 * _HOUR,
    "traced_kept_for": 2 * _HOUR,
}
#: The fields of a result that hold no users' text.
_KEPT_FOR_GOOD = {
    *("verdict", "hallucination_detected", "hallucination_score", "confidence_score", "methods"),
    *("judge", "judge_version", "screened", "usage", "timings", "created_at", "finished_at"),
}


def summary_of(
    request: CheckRequest, target: str | None, result: CheckResult | None
) -> dict[str, Any]:
    """What the history keeps for good. It stands in for a job's record that expires unread."""
    summary = result.model_dump(mode="json", include=_KEPT_FOR_GOOD) if result else {}
    if result and result.error:
        summary["error"] = {"code": result.error.code, "message": ""}
    model = target or request.target_model
    if request.response is not None:
        # A supplied answer is taken for the target's only if the target gave the other answers.
        was_asked = result and len(result.answers) > 1 and request.paraphrased_responses is None
        model = request.response_model or (model if was_asked else None)
    return summary | {"tags": request.tags, "model": model}
