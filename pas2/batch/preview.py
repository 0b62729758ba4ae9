"""`pas2 batch --dry-run`: reads a file and prices its rows, and sends and writes nothing."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from pydantic import BaseModel

from pas2_core.models import CheckRequest

from .estimate import Estimate, cost_of
from .items import Item
from .resuming import sample_rank
from .run_settings import RunSettings


class ModelUse(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Preview(BaseModel):
    """Cost is in US dollars, and null where a price is unknown."""

    rows: int
    invalid: int
    to_check: int
    calls: int
    cost: float | None
    seconds: float
    limited_by: str
    models: dict[str, ModelUse]


def preview(
    items: Iterable[Item],
    run_settings: RunSettings,
    threads: int,
    sample: int | Fraction | None,
    complain: Callable[[int, str], None],
) -> Preview:
    """Estimate a run. `complain` is called with the line and the fault of each invalid row."""
    rows = invalid = to_check = 0

    def requests() -> Iterator[tuple[int, CheckRequest]]:
        nonlocal rows, invalid
        for item in items:
            rows += 1
            try:
                yield item.number, run_settings.request(item)
            except ValueError as error:
                invalid += 1
                complain(item.line, str(error))

    estimate = Estimate()
    chosen: Iterable[tuple[int, CheckRequest]] = requests()
    if isinstance(sample, Fraction):  # Ranks are uniform, so a cut-off is close, and holds no rows.
        chosen = (
            r for r in chosen if int.from_bytes(sample_rank(r[0])) < sample * 2**64 or not to_check
        )
    elif sample:
        chosen = heapq.nsmallest(sample, chosen, lambda r: sample_rank(r[0]))
    for _, request in chosen:
        to_check += 1
        estimate.add(request, run_settings.models)
    seconds, limited_by = estimate.seconds(run_settings.quotas, threads)
    return Preview(
        rows=rows,
        invalid=invalid,
        to_check=to_check,
        calls=estimate.calls.total(),
        cost=cost_of(estimate.totals(), run_settings.prices),
        seconds=seconds,
        limited_by=limited_by,
        models={
            total.model: ModelUse(
                calls=estimate.calls[total.model],
                input_tokens=total.input_tokens,
                output_tokens=total.output_tokens,
                cost=cost_of([total], run_settings.prices),
            )
            for total in estimate.totals()
        },
    )
