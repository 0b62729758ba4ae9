"""The checks that are computed and not learned. Both free judges run them on every claim."""

from collections.abc import Sequence
from typing import NamedTuple

from ..evidence.search import Index, Match
from ..terms.fact import Fact
from .fault import Fault
from .figures import Traced, trace_figures
from .quotations import altered_quotation
from .records import value_of_another_record

__all__ = ["Checked", "Fault", "check_claims"]


class Checked(NamedTuple):
    match: Match
    figures: list[Traced]
    faults: list[Fault]


def check_claims(matches: Sequence[Match], index: Index, worked_out: list[Fact]) -> list[Checked]:
    """`matches` are an answer's claims in order. Their results join `worked_out`."""
    checked = []
    for match in matches:
        index.ticket.stop_if_unwanted()
        figures = trace_figures(match, index, worked_out)
        worked_out += (traced.figure for traced in figures if traced.working)
        faults = [value_of_another_record(match, figures, index), altered_quotation(match, index)]
        faults += (traced.fault for traced in figures)
        checked.append(Checked(match, figures, [fault for fault in faults if fault]))
    return checked
