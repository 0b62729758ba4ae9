"""`--fail-above`: decides whether an output's share of flagged rows lets a CI job pass."""

from typing import NamedTuple

from .summary import Summary

#: The exit status of a failed gate, for `pas2 compare` too.
FAILED_GATE = 3
#: With a smaller share of its rows answered and judged, a run passes no gate.
LEAST_ANSWERED = 0.2


class Gate(NamedTuple):
    status: int
    message: str


def flagged_gate(summary: Summary, most: float) -> Gate:
    """Refusals do not thin out the rate. A run that has shown next to nothing does not pass."""
    judged, flagged = summary.judged, summary.verdicts["hallucination"]
    answered = judged - summary.verdicts["refused"]
    rate = flagged / answered if answered else None
    counts = f"{flagged:,} of {answered:,} judged rows are flagged"
    if rate is not None and rate > most:
        return Gate(FAILED_GATE, f"Failed: {counts} ({rate:.1%}), above {100 * most:g}%.")
    if 2 * judged < summary.rows:
        return Gate(1, f"Not passed: only {judged:,} of {summary.rows:,} rows have a verdict.")
    if rate is None or answered < LEAST_ANSWERED * summary.rows:
        return Gate(
            1, f"Not passed: {judged - answered:,} of {summary.rows:,} answers are refusals."
        )
    return Gate(0, f"Within --fail-above {100 * most:g}%: {counts} ({rate:.1%}).")
