"""Whether a claim about one row or record has a value that belongs to another."""

from collections.abc import Hashable, Sequence

from ..evidence.search import Index, Match
from ..evidence.units import Unit
from .fault import Fault
from .figures import Traced

#: How many of the units nearest a claim are looked at for the record that it names.
_NEAREST = 8
#: These say nothing by themselves, so a claim does not quote them.
_FLAGS = ("true", "false", "null", "none", "yes", "no")


def value_of_another_record(match: Match, figures: Sequence[Traced], index: Index) -> Fault | None:
    """Only a claim that names one record, and denies nothing, can be held to that record."""
    records = [unit for unit in match.ranked[:_NEAREST] if index.siblings(unit)]
    said = match.scan.terms
    named = [unit for unit in records if _is_named(unit, said, index)]
    if len(named) != 1 or match.scan.negations:
        return None
    (own,) = named
    others = [unit for unit in records if unit is not own and unit in index.siblings(own)]
    whole = 0, len(match.scan.text)
    stated = {place for traced in figures for place in traced.stated}
    for traced in figures:
        holders = {unit for unit, _ in traced.stated}
        # A figure in another clause may be set beside the record's own, for comparison.
        alone = not any(
            unit is own and other.rivals(traced.figure)
            for unit, other in stated
            if unit.scan.clause_at(other.start)
        )
        if (
            holders
            and holders.issubset(others)
            and alone
            and not (traced.working or getattr(traced.figure, "own_count", False))
        ):
            return Fault("other_record", (traced.figure.start, traced.figure.end), own)
    for other in others:
        for mine, theirs in list(zip(own.cells, other.cells, strict=True))[
            own.topic == other.topic :
        ]:
            held, rival = (index.terms_of(cell.value, own.language) for cell in (mine, theirs))
            words = (
                all(isinstance(term, str) for term in rival) and theirs.value.lower() not in _FLAGS
            )
            if (
                words
                and rival
                and rival <= said - index.terms[own]
                and held
                and held.isdisjoint(said)
            ):
                return Fault("other_record", whole, own)
    return None


def _is_named(record: Unit, said: frozenset[Hashable], index: Index) -> bool:
    """By what tells it from the record beside it: its key in an object, or else its first cell."""
    beside = next(unit for unit in index.siblings(record) if unit is not record)
    mine, theirs = (
        index.terms_of(
            f"{unit.topic}; {unit.cells[0].value}" if record.topic == beside.topic else unit.topic,
            unit.language,
        )
        for unit in (record, beside)
    )
    return bool(mine - theirs) and mine - theirs <= said
