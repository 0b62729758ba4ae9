"""Tracks how far a batch's output has come, for the display and the summary."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from pas2_core.models import Notice

from .budget import Spending
from .journal import Journal

#: Why a run ended before its last row.
Stop = Literal["interrupted", "max_cost"]


@dataclass
class Progress:
    """Where the runs of an output stand. `obstacle` says why this one is not moving."""

    rows: int
    verdicts: Counter[str]
    spending: Spending
    checked_now: int = 0
    obstacle: str | None = None
    #: By code: how many of this run's checks got a warning, and the first one's message.
    warned: Counter[str] = field(default_factory=Counter)
    first_warnings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, journal: Journal) -> "Progress":
        spending = Spending.model_validate(journal.value("spending") or {})
        return cls(journal.chosen, journal.verdicts(), spending)

    @property
    def done(self) -> int:
        return self.verdicts.total()

    def count_warnings(self, warnings: list[Notice]) -> None:
        self.warned.update({warning.code for warning in warnings})
        for warning in warnings:
            self.first_warnings.setdefault(warning.code, warning.message)
