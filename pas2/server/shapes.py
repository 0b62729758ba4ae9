"""The bodies of the HTTP API. Released fields stay; later releases may add more."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

from pas2.client.decisions import GuardPolicy
from pas2_core import VERSION
from pas2_core.history import Group, Label, ReviewFigures, StoredCheck
from pas2_core.history.models import ClaimLabel
from pas2_core.jobs.batches import BatchCounts
from pas2_core.models import CheckRequest, CheckResult, Lane, Status

MAX_BATCH = 10_000


class NewCheck(CheckRequest):
    """One check. What is supplied is taken as it is; the rest is generated."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"query": "Who won the 1931 Nobel Prize in Literature?"}]}
    )

    lane: Lane = "interactive"


class NewGuard(GuardPolicy, CheckRequest):
    """An answer to decide on, with its question and evidence. `response` is required."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "query": "When do you open?",
                    "response": "We open at 9.",
                    "context": ["We open at 9 and close at 5."],
                    "timeout": 0.5,
                }
            ]
        }
    )


def request_in(body: CheckRequest) -> CheckRequest:
    """A validated body without the fields that only its route takes."""
    return CheckRequest.model_construct(
        **{name: getattr(body, name) for name in CheckRequest.model_fields}
    )


def _as_request(question: object) -> object:
    return {"query": question} if isinstance(question, str) else question


_Question = Annotated[
    CheckRequest, BeforeValidator(_as_request, json_schema_input_type=CheckRequest | str)
]


class NewBatch(BaseModel):
    """If one check is refused, none is submitted."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"checks": ["Who wrote Dune?", {"query": "2 + 2?", "response": "5"}]}]
        },
    )

    checks: list[_Question] = Field(
        min_length=1, max_length=MAX_BATCH, fail_fast=True, description="Questions or requests"
    )
    lane: Lane = "bulk"


class CheckStatus(BaseModel):
    id: str
    status: Status


class Check(CheckStatus):
    result: CheckResult | None = Field(description="Null until it has succeeded or failed")


class Batch(BatchCounts):
    """`pending` checks are queued or running. The others are counted by how they ended."""

    id: str


class BatchCheck(Check):
    index: int = Field(description="Its place in the batch, from 0")


class BatchPage(BaseModel):
    checks: list[BatchCheck] = Field(description="Without those that were deleted or have expired")
    next_offset: int | None = Field(description="Null on the last page")


class Details(BaseModel):
    project: str
    request: dict[str, Any] | None = Field(
        description="As it is stored, without `callback_url`. Null once its text has expired"
    )
    label: Label | None = Field(description="Null too while the history cannot be reached")
    waiting: str | None = Field(description="What holds the check back, and what to do about it")


class NewLabel(BaseModel):
    model_config = ConfigDict(extra="forbid")

    hallucinated: StrictBool
    note: str | None = None
    sampled: StrictBool = Field(False, description="Whether the review queue chose the check")
    claims: list[ClaimLabel] | None = Field(
        None, description="Labels of single claims. Null keeps the old ones"
    )
    replaces: float | None = Field(
        None, description="The `labelled_at` that you saw, or 0. If there is a newer label, 409"
    )


class Statistics(BaseModel):
    groups: list[Group]
    total: Group


class Review(BaseModel):
    checks: list[StoredCheck]
    figures: ReviewFigures


class Identity(BaseModel):
    project: str | None = Field(description="Null for a token that sees every project")
    projects: list[str] = Field(description="Those that it sees")
    history: bool = Field(description="Whether this server has a database")
    can_list: bool = Field(description="Whether it may ask for lists, statistics and labels")


class Health(BaseModel):
    status: Literal["ok"]
    version: str = VERSION
    workers: int = Field(description="Those that take jobs. With none, checks wait.")


class Problem(BaseModel):
    code: str = Field(description="For programs. Later releases may add codes.")
    message: str = Field(description="For people")
    field: str | None = Field(description="The part of the request at fault, such as `checks.2`")


class Failure(BaseModel):
    error: Problem
