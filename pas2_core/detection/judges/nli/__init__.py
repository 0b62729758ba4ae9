"""The judge that adds an NLI model's reading to the signals of `facts`."""

from collections.abc import Iterator

from pas2_core.models import Chat

from ..facts import Reading
from ..panel import Clash, Comparison, conclude
from ..protocol import THRESHOLD, Case, Finding, Testimony
from .encoder import Encoder, Relation
from .passages import Passages, details, gist, in_reply_to

Pair = tuple[str, str]
_SAME = Relation(entails=1.0, contradicts=0.0)


class NliJudge:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
