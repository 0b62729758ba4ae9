"""Works out the figures that compare two batch outputs. Their JSON is a public format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from pas2.batch.gate import LEAST_ANSWERED
from pas2_core.columns import listing
from pas2_core.intervals import Share, paired_difference, share

from .pairing import CompareError, Entry, Run, pair_rows, read_run

Pair = tuple[Entry, Entry]


class Flagged(Share):
    flagged: int


class Side(Flagged):
    """One run. Its rate and `flagged` cover the compared pairs, and the other counts all rows."""

    path: str
    rows: int
    unpaired: int
    unjudged: int = Field(description="Rows that are inconclusive")
    refused: int = Field(description="Rows whose answer is a refusal")
    unreadable: int = Field(description="Lines that are no results. They are not among the rows")
    judges: list[str]
    methods: list[str]


class Group(BaseModel):
    key: str | None = Field(description="Null for the rows that have no value")
    compared: int
    worse: int
    better: int
    a: Flagged
    b: Flagged
    difference: Share


class Comparison(BaseModel):
    a: Side
    b: Side
    difference: Share = Field(description="B less A")
    refusals: Share = Field(description="The change in the share of refusals")
    pairs: int
    compared: int = Field(description="Pairs with a verdict in both runs")
    worse: int = Field(description="Pairs flagged in B alone")
    better: int = Field(description="Pairs flagged in A alone")
    by: str | None
    groups: list[Group] = Field(description="The largest rise first")
    faults: list[Group] = Field(description="Each fault, as if it were all that is flagged")
    warnings: list[str]
    #: The pairs that are flagged in one run alone, the worse ones first.
    flips: list[Pair] = Field(exclude=True)

    @property
    def is_worse(self) -> bool:
        return (self.difference.low or 0) > 0 or self.refuses_more

    @property
    def refuses_more(self) -> bool:
        return (self.refusals.low or 0) > 0

    @property
    def is_better(self) -> bool:
        return (self.difference.high or 0) < 0 and not self.refuses_more

    @property
    def mostly_unjudged(self) -> bool:
        """Whether most of A went uncompared, most of B has no verdict, or B hardly answers."""
        a, b = self.a, self.b
        return (
            2 * self.compared < a.rows + a.unreadable
            or 2 * (b.rows - b.unjudged) < b.rows + b.unreadable
            or b.rows - b.unjudged - b.refused < LEAST_ANSWERED * b.rows
        )


def compare_runs(
    path_a: Path, path_b: Path, by: str | None = None, fault: str | None = None
) -> Comparison:
    """Compare two outputs. `by` is a column to group by, whose value comes from A, or else B.

    With `fault`, only the answers that have that fault count as flagged.
    """
    a, b = read_run(path_a, by), read_run(path_b, by)
    for run in (a, b) if fault else ():
        run.entries = [
            e._replace(verdict="consistent", faults=[])
            if _flagged(e) and fault not in e.faults
            else e
            for e in run.entries
        ]
    if by and all(entry.group is None for entry in (*a.entries, *b.entries)):
        known = listing(a.columns | b.columns) or "none that was passed through"
        raise CompareError(f"--by: neither output has a value for {by!r}. They have {known}.")
    pairs = pair_rows(a, b)
    if not pairs:
        raise CompareError(f"{path_a} and {path_b} have no id or question in common.")
    compared = [pair for pair in pairs if "inconclusive" not in (pair[0].verdict, pair[1].verdict)]
    grouped: dict[str | None, list[Pair]] = {}
    for first, second in compared if by else ():
        grouped.setdefault(first.group or second.group, []).append((first, second))
    groups = [_group(key, members) for key, members in grouped.items()]
    faults = {name for pair in compared for entry in pair for name in entry.faults}
    whole = _group(None, compared)
    flips = [pair for pair in compared if _flagged(pair[0]) != _flagged(pair[1])]
    refusals = Counter((x.verdict == "refused", y.verdict == "refused") for x, y in compared)
    side_a, side_b = _side(a, whole.a, len(pairs)), _side(b, whole.b, len(pairs))
    return Comparison.model_construct(
        a=side_a,
        b=side_b,
        difference=whole.difference,
        refusals=paired_difference(refusals[False, True], refusals[True, False], len(compared)),
        pairs=len(pairs),
        compared=len(compared),
        worse=whole.worse,
        better=whole.better,
        by=by,
        groups=sorted(groups, key=_by_rise),
        faults=sorted((_group(name, compared, name) for name in faults), key=_by_rise),
        warnings=list(_warnings(side_a, side_b, compared)),
        flips=sorted(flips, key=lambda pair: _flagged(pair[0])),
    )


def _flagged(entry: Entry) -> bool:
    return entry.verdict == "hallucination"


def _by_rise(group: Group) -> tuple[float, int, str]:
    return -(group.difference.rate or 0), -group.compared, group.key or ""


def _group(key: str | None, pairs: Sequence[Pair], fault: str | None = None) -> Group:
    counts = Counter(
        tuple(fault in e.faults if fault else _flagged(e) for e in pair) for pair in pairs
    )
    worse, better = counts[False, True], counts[True, False]
    in_a = better + counts[True, True]
    a, b = (Flagged(flagged=n, **dict(share(n, len(pairs)))) for n in (in_a, in_a + worse - better))
    difference = paired_difference(worse, better, len(pairs))
    return Group(
        key=key, compared=len(pairs), worse=worse, better=better, a=a, b=b, difference=difference
    )


def _side(run: Run, flagged: Flagged, pairs: int) -> Side:
    return Side(
        **dict(flagged),
        path=str(run.path),
        rows=len(run.entries),
        unpaired=len(run.entries) - pairs,
        unjudged=sum(entry.verdict == "inconclusive" for entry in run.entries),
        refused=sum(entry.verdict == "refused" for entry in run.entries),
        unreadable=run.unreadable,
        judges=sorted(run.judges),
        methods=sorted(run.methods),
    )


def _warnings(a: Side, b: Side, compared: list[Pair]) -> Iterator[str]:
    for what, in_a, in_b in (("judges", a.judges, b.judges), ("methods", a.methods, b.methods)):
        if in_a and in_b and in_a != in_b:
            yield (
                f"The runs used different {what} ({', '.join(in_a)} in A; {', '.join(in_b)} in B), "
                "so the change may not be in the answers. Judge one output again as the other was."
            )
    for what, count_a, count_b in (
        ("Rows with no partner", a.unpaired, b.unpaired),
        ("Rows with no verdict", a.unjudged, b.unjudged),
        ("Lines that could not be read", a.unreadable, b.unreadable),
    ):
        if count_a or count_b:
            yield f"{what}, which are left out: {count_a:,} in A and {count_b:,} in B."
    if reworded := sum(x.question != y.question for x, y in compared):
        yield f"Pairs that share an id and ask different questions: {reworded:,}."
    refused_a, refused_b = (sum(p[side].verdict == "refused" for p in compared) for side in (0, 1))
    if refused_a != refused_b:
        yield f"Refusals, which count as not flagged: {refused_a:,} in A and {refused_b:,} in B."
