"""What a step asks of a model, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from pas2_core.conversation import Message, Passage
from pas2_core.errors import ProviderError

from .request import CheckRequest
from .result import Notice, Usage

Outcome = Literal["ok", "cut_off", "refused", "filtered", "tool_call"]


@dataclass(frozen=True, slots=True)
class Prompt:
    """`schema` asks for strict JSON; the provider layer falls back where a server has none."""

    role: Literal["paraphrase", "target", "judge", "probe"]
    messages: list[Message]
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    extra_body: dict[str, Any] = field(default_factory=dict)
    tools: list[dict[str, Any]] | None = None
    #: The request, with this wording as its query: an application writes its own prompt from it.
    request: CheckRequest | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` has no thinking in it. It is empty only when `outcome` is not `ok`.

    `usage` counts every attempt of the call that was billed, not only the last.
    """

    text: str
    outcome: Outcome
    model: str
    usage: Usage
    #: The passages that an application returned with its answer.
    context: list[Passage] = field(default_factory=list)
    #: What an application could not be sent, or returned in vain.
    warnings: list[Notice] = field(default_factory=list)


#: Takes a `provider:model` and a prompt. Raises `ProviderError` once retrying is of no more use.
#: Any other exception belongs to the caller of the step, which must let it pass.
Chat = Callable[[str, Prompt], Reply]


class Meter:
    """A `Chat` that adds up what its calls used, whether or not they succeeded."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self.usage = Usage()

    def __call__(self, model: str, prompt: Prompt) -> Reply:
        try:
            reply = self._chat(model, prompt)
        except ProviderError as error:
            self.usage += error.usage or Usage()
            raise
        self.usage += reply.usage
        return reply
