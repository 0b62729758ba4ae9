"""What an adapter offers. No SDK type leaves one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Protocol

from pas2_core.models import Prompt, Reply

#: How JSON is asked for, from the strictest form down.
JsonMode = Literal["json_schema", "json_object", "text"]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A provider's HTTP response, whatever its status."""

    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


class Provider(Protocol):
    def send(self, name: str, prompt: Prompt, mode: JsonMode, timeout: float) -> Exchange | Reply:
        """Make one request, with no retry. Raises `ProviderError` if no response came."""

    def listing(self) -> dict[str, date | None]:
        """The models on offer, each with the day on which it shuts down."""
