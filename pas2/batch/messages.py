"""Words a batch's figures for people at a terminal."""

from collections.abc import Iterator

from .budget import Spending
from .estimate import ANSWER_TOKENS, CALL_SECONDS
from .preview import Preview
from .progress import Progress
from .summary import Summary


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    for places in (2, 4, 6):
        if not amount or amount >= 10 ** (1 - places):
            break
    return f"${amount:,.{places}f}" if amount >= 1e-6 or not amount else "under $0.000001"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.{int(seconds < 10 * size)}f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def spent(spending: Spending) -> str:
    if spending.unknown_rows and spending.known:
        return f"cost over {dollars(spending.known)}"
    return f"cost {dollars(spending.cost)}"


def preview_lines(preview: Preview) -> Iterator[str]:
    yield f"{rows(preview.rows)}: {preview.to_check:,} to check, {preview.invalid:,} invalid."
    yield f"Calls: {preview.calls:,}"
    for model, use in preview.models.items():
        tokens = use.input_tokens + use.output_tokens
        calls = f"{use.calls:,} call{'' if use.calls == 1 else 's'}"
        yield f"  {model}: {calls}, {tokens:,} tokens, cost {dollars(use.cost)}"
    if preview.cost is None:
        yield "Cost: unknown. PAS2_PRICES can supply the missing price."
    else:
        yield f"Cost: about {dollars(preview.cost)}"
    yield f"Time: about {duration(preview.seconds)}, set by {preview.limited_by}"
    yield (
        f"This takes an answer to be {ANSWER_TOKENS} tokens and a call {CALL_SECONDS:g} s. "
        "--sample 20 measures the cost."
    )


def warning_lines(progress: Progress) -> Iterator[str]:
    """A line for each kind of warning. Many concern the set-up, and would go unseen in the rows."""
    for code, count in progress.warned.most_common():
        yield f"Warning, for {rows(count)} ({code}): {progress.first_warnings[code]}"


def summary_lines(summary: Summary) -> Iterator[str]:
    counts = ", ".join(f"{n:,} {verdict}" for verdict, n in summary.verdicts.items() if n)
    yield f"{summary.done:,} of {rows(summary.rows)} done{counts and ': '}{counts}."
    presumed = f", and perhaps {dollars(summary.presumed_cost)} that nobody reported"
    yield f"Cost: {dollars(summary.cost)}{presumed if summary.presumed_cost else ''}."
    if summary.failures:
        causes = ", ".join(f"{n:,} {code}" for code, n in summary.failures.items())
        yield f"Not checked: {causes}. Add --retry-failed to try those rows again."
        for code, message in summary.first_errors.items():
            yield f"  {code}: {' '.join(message.split())}"
    if summary.stopped == "max_cost":
        yield "Stopped, as the next row could pass --max-cost. Run again with more to go on."
    elif summary.stopped == "interrupted":
        yield "Interrupted. Run the same command to go on."
    elif summary.rows < summary.file_rows:
        yield (
            f"That was a sample. At its rate, the cost of all {rows(summary.file_rows)} is "
            f"{dollars(summary.file_cost)}. Leave out --sample to check the rest."
        )
