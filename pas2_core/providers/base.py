"""The interface of a provider's adapter. No SDK's type is passed out of an adapter."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pas2_core.errors import ProviderError
from pas2_core.models import Prompt, Reply
from pas2_core.models.calls import Allowance
from pas2_core.settings import Settings

#: How JSON is asked for, from the strictest form down.
JsonMode = Literal["json_schema", "json_object", "text"]
#: Tokens are estimated from characters until a provider has counted them.
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Call:
    """One request to make. `model` is the whole `provider:name`."""

    model: str
    prompt: Prompt
    mode: JsonMode
    timeout: float

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Exchange:
    """An HTTP response, whatever its status. The names of its headers are in lower case."""

    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Received:
    """How one request ended, and the limits that the provider stated with it."""

    result: Reply | ProviderError
    requests: Allowance | None = None
    tokens: Allowance | None = None
    #: The provider rejected the request's form, and the adapter now knows the right one.
    resend: bool = False


class Diagnosis(NamedTuple):
    """What `pas2 doctor` says of one thing."""

    level: Literal["ok", "warning", "problem"]
    message: str


class Adapter(ABC):
    """Builds one provider's requests, and reads its replies and errors. Safe across threads."""

    #: Whether the provider's token limit counts all of `max_tokens`, however few are written.
    books_max_tokens = False
    #: False for an adapter that was handed a client with its own key and address.
    needs_settings = True

    def __init__(self, provider: str, settings: Settings) -> None:
        self.provider = provider
        self.settings = settings

    def load(self, model: str) -> None:  # noqa: B027
        """Do now what would slow the first call. Raises `SettingsError` for an unusable model."""

    @abstractmethod
    def send(self, call: Call) -> Received:
        """Make one request, with no retry. A failure may also be raised, as a `ProviderError`."""

    @abstractmethod
    def diagnose(self, model: str) -> Diagnosis:
        """Whether the model can be used, found without spending a token."""


def estimated_tokens(prompt: Prompt) -> int:
    """About how many tokens a prompt has, with four to frame each message."""
    texts = [message.content + str(message.tool_calls or "") for message in prompt.messages]
    characters = sum(map(len, texts)) + len(str(prompt.tools or ""))
    return characters // CHARACTERS_PER_TOKEN + 4 * len(texts)
