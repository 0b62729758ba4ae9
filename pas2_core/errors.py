"""Every error that PAS2 raises on purpose. A message is one line and says what to do next."""

from pydantic import ValidationError

from .usage import Usage


class PAS2Error(Exception):
    """The root of PAS2's errors."""


class SettingsError(PAS2Error, ValueError):
    """A setting is missing or wrong."""


class InvalidRequest(PAS2Error, ValueError):
    """A request cannot be accepted as it is. `field` names the part at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class IdempotencyConflict(PAS2Error):
    """The idempotency key already belongs to a different request."""


class BacklogFull(PAS2Error):
    """The lane is at its limit, or Redis is nearly out of memory."""


class Unavailable(PAS2Error):
    """Redis cannot be reached."""


class JobNotFound(PAS2Error, LookupError):
    """No job or batch has this id: it never existed, has expired, or was deleted."""


class JobCancelled(PAS2Error):
    """The job was cancelled, so it has no result."""


class ProviderError(PAS2Error):
    """A model call failed.

    The message is our own wording and is safe to log. `detail` is the provider's, which may quote
    the user's text, so it goes into the result only. docs/providers.md lists the codes.
    """

    #: Causes that may pass by themselves, so the call is tried again.
    TRANSIENT = frozenset({"rate_limited", "server_error", "timeout", "connection", "bad_reply"})
    #: Causes that no question can get past until somebody acts.
    ACCOUNT = frozenset({"bad_key", "missing_key", "out_of_credit", "no_quota", "unknown_model"})
    #: Causes that may lie in one question or in the whole account. Only a probe can tell.
    UNEXPLAINED = frozenset({"bad_request", "forbidden", "unexpected_reply"})

    def __init__(
        self,
        code: str,
        message: str,
        detail: str = "",
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(code, message, detail, retry_after, status)
        self.code = code
        self.message = message
        self.detail = detail
        self.retry_after = retry_after
        self.status = status
        #: What the call's attempts were billed for, though none of them gave a usable reply.
        self.usage: Usage | None = None

    def __str__(self) -> str:
        return self.message

    @property
    def transient(self) -> bool:
        return self.code in self.TRANSIENT


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The field and the message of pydantic's first complaint, without the input it quotes."""
    problem = error.errors(include_input=False, include_url=False)[0]
    field = ".".join(str(part) for part in problem["loc"])
    if isinstance(cause := problem.get("ctx", {}).get("error"), InvalidRequest):
        # A validator of a whole model has no place of its own, so its error names the field.
        return ".".join(filter(None, [field, cause.field])), str(cause)
    return field, problem["msg"].removeprefix("Value error, ")
