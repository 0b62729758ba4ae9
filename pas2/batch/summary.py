"""The summary that `pas2 batch` gives of its output when a run ends."""

from typing import Self, get_args

from pydantic import BaseModel, Field

from pas2_core.models import Verdict

from .journal import Journal
from .progress import Progress, Stop


class Summary(BaseModel):
    """Counts and dollars cover every run of the output. A null cost is unknown."""

    output: str
    rows: int = Field(description="In the output once it is whole: the file's, or the sample's")
    done: int
    verdicts: dict[str, int]
    judged: int = Field(description="Rows with a verdict other than inconclusive")
    flagged_rate: float | None = Field(description="The flagged share of the judged rows")
    failures: dict[str, int] = Field(description="Inconclusive rows by error code")
    first_errors: dict[str, str] = Field(description="By error code, the first such row's message")
    cost: float | None
    presumed_cost: float = Field(description="Of calls that nobody reported")
    stopped: Stop | None
    seconds: float = Field(description="Of this run")
    file_rows: int
    file_cost: float | None = Field(description="After a sample: the whole file at its rate")

    @classmethod
    def of(cls, output: str, journal: Journal, stopped: Stop | None, seconds: float) -> Self:
        progress = Progress.of(journal)
        cost = progress.spending.cost
        judged = progress.done - progress.verdicts["inconclusive"]
        file_cost = None
        if progress.rows < journal.size and judged and cost is not None:
            file_cost = cost / judged * sum(1 for _ in journal.checkable())
        return cls(
            output=output,
            rows=progress.rows,
            done=progress.done,
            verdicts={verdict: progress.verdicts[verdict] for verdict in get_args(Verdict)},
            judged=judged,
            flagged_rate=progress.verdicts["hallucination"] / judged if judged else None,
            failures=journal.failures(),
            first_errors=journal.first_errors(),
            cost=cost,
            presumed_cost=progress.spending.presumed,
            stopped=stopped,
            seconds=seconds,
            file_rows=journal.size,
            file_cost=file_cost,
        )
