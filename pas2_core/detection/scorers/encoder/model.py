"""What the `nli` judge asks of a model."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from .windows import Room, Window


class Odds(NamedTuple):
    """The probabilities of one claim's labels, in the order of the trained model's output."""

    supported: float
    #: It is a courtesy, a question or harmless advice.
    no_claim: float
    unsupported: float
    contradicted: float
    #: It reports an action, and no tool's result shows that it succeeded.
    not_done: float

    @property
    def wrong(self) -> float:
        return self.unsupported + self.contradicted + self.not_done


class Model(Protocol):
    room: Room
    #: Whether it was trained for this job, and so can tell a claim from a courtesy.
    is_trained: bool

    def size_of(self, text: str) -> int:
        """In tokens."""

    def read(self, window: Window, pause: Callable[[], None]) -> list[Odds]:
        """One for each claim. `pause` is called several times a second, and may wait or raise."""
