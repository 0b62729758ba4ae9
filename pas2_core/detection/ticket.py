"""What a judge that needs the processor for seconds must know about the check that it serves."""

import time
from collections.abc import Callable
from dataclasses import dataclass

#: How often a judge asks whether its check is still wanted.
ASK_SECONDS = 0.25


class Stopped(Exception):
    """The check is no longer wanted. The judge step raises `reason` to its own caller."""

    def __init__(self, reason: Exception) -> None:
        super().__init__("The check is no longer wanted.")
        self.reason = reason


def _always_wanted() -> None:
    pass


@dataclass(slots=True)
class Ticket:
    #: Somebody is waiting for this check, so its work goes before that of bulk checks.
    urgent: bool = True
    #: Raises when the check is no longer wanted. It is called several times a second, in the
    #: thread that asked for the verdict.
    require_wanted: Callable[[], object] = _always_wanted
    _asked_at: float = float("-inf")

    def stop_if_unwanted(self) -> None:
        """Raises `Stopped`, so that a cancel is never taken for a fault of the judge."""
        if time.monotonic() - self._asked_at < ASK_SECONDS:
            return
        self._asked_at = time.monotonic()
        try:
            self.require_wanted()
        except Exception as reason:
            raise Stopped(reason) from reason
