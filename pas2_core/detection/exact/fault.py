"""What a check can show to be wrong with a claim."""

from typing import Literal, NamedTuple

from ..claims import Span
from ..evidence.units import Unit

Kind = Literal[
    "missing_figure",
    "missing_identifier",
    "misplaced_figure",
    "other_record",
    "altered_quotation",
    "missing_name",
    "contradicted",
    "action_not_taken",
]


class Fault(NamedTuple):
    kind: Kind
    #: In the claim's plain text.
    words: Span
    #: The unit that says otherwise, if one does.
    against: Unit | None = None
    #: Where it does, in the unit's plain text.
    rival: Span | None = None
