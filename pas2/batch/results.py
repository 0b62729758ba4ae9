"""Defines a row of a batch's result file, and its form in JSON Lines."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from pas2_core.models import CheckResult, Notice

#: The format of result rows. New fields do not raise it, as readers ignore unknown ones.
ROW_VERSION = 1
#: The error code of a row that was never sent to a model.
INVALID_ROW = "invalid_row"
#: What a result keeps of its request, beside the question and the answers.
REQUEST_FIELDS = (
    *("context", "system_prompt", "history", "tool_turns", "tools", "partial_history"),
    *("response_model", "response_outcome", "response_id"),
)

# JSON allows these characters unescaped, but many programs split lines at them.
_LINE_BREAKS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


class ResultRow(CheckResult):
    """A check's result, with the id and the other columns of the row that asked for it."""

    id: str = ""
    input: dict[str, Any] = Field(default_factory=dict)
    request: dict[str, Any] = Field(default_factory=dict, description="Of `REQUEST_FIELDS`")
    format_version: int = ROW_VERSION

    @classmethod
    def of(
        cls,
        result: CheckResult,
        id: str,
        input: dict[str, Any],
        fields: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build a row from a check's result. `fields` are the request's fields."""
        request = {name: value for name, value in (fields or {}).items() if name in REQUEST_FIELDS}
        return cls(**dict(result), id=id, input=input, request=request)

    def as_line(self) -> bytes:
        """One line of JSON, with the id first, where the eye looks for it."""
        head = self.model_dump_json(include={"id"})
        rest = self.model_dump_json(exclude={"id"})
        line = f"{head[:-1]},{rest[1:]}\n".encode()
        for raw, escaped in _LINE_BREAKS.items():
            line = line.replace(raw, escaped)
        return line


def unchecked(query: str, code: str, message: str) -> CheckResult:
    return CheckResult(
        verdict="inconclusive",
        original_query=query,
        summary="The row could not be checked.",
        reasoning=message,
        error=Notice(code=code, message=message),
    )
