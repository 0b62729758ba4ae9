"""What the retry loop tells a quota gate, and what it needs from one."""

from dataclasses import dataclass
from typing import Protocol

from pas2_core.errors import ProviderError

from .result import Usage


@dataclass(frozen=True, slots=True)
class Allowance:
    """One pair of rate-limit headers: requests or tokens a minute, and how many are left."""

    limit: float
    remaining: float
    reset: float | None = None


@dataclass(frozen=True, slots=True)
class Attempt:
    """One request to a provider, after it ended."""

    model: str
    seconds: float
    booked_tokens: int
    usage: Usage | None = None
    error: ProviderError | None = None
    requests: Allowance | None = None
    tokens: Allowance | None = None


class Gate(Protocol):
    """Decides when a request may go. Any method may raise, to end the call."""

    #: Whether a throttled call waits for as long as it takes.
    patient: bool

    def enter(self, model: str, prompt_tokens: int) -> int:
        """Wait for a turn. Returns the tokens that were booked."""

    def leave(self, attempt: Attempt) -> None:
        """Follows every `enter` that returned."""

    def wait(self, seconds: float, *, throttled: bool) -> None:
        """Pass the time before a retry."""
