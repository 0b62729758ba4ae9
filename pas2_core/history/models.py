"""The models of the history: checks, labels, filters and figures. Times are Unix seconds."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from pas2_core.errors import InvalidRequest, PAS2Error
from pas2_core.intervals import Share as Share
from pas2_core.models import CheckResult, Status, Verdict
from pas2_core.models.progress import ENDED
from pas2_core.models.request import MAX_TAGS

LabelChoice = Literal["hallucinated", "correct", "any", "none"]

#: The model of a supplied answer whose request does not say which model gave it.
UNKNOWN_MODEL = "unknown"
MAX_FILTER_CHARS = 1000
TAG_NAME = re.compile(r"[^:\n]+")
#: The outcomes that count toward a flagged rate, as in `pas2 batch`.
JUDGED = ("consistent", "hallucination", "refused")
#: The judged outcomes that are not flagged.
PASSED = ("consistent", "refused")


def checked_text(text: str, name: str, limit: int) -> str:
    """PostgreSQL stores no NUL, and neither database stores half of a surrogate pair."""
    if len(text) > limit:
        raise InvalidRequest(f"{name}: has more than {limit:,} characters", name)
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
        raise InvalidRequest(f"{name}: holds a NUL, or is not valid Unicode text", name)
    return text


@dataclass(frozen=True, slots=True)
class Filter:
    """Which checks are meant. A field that is None leaves none out. `until` is exclusive."""

    project: str | None = None
    verdict: str | None = None
    status: str | None = None
    error: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    since: float | None = None
    until: float | None = None
    search: str | None = None
    label: str | None = None
    batch: str | None = None
    fault: str | None = None
    #: Only the checks that a screen settled.
    screened: bool = False

    def __post_init__(self) -> None:
        choices = {"verdict": get_args(Verdict), "status": ENDED, "label": get_args(LabelChoice)}
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InvalidRequest(f"{name}: must be one of {', '.join(allowed)}", name)
        for name in ("since", "until"):
            if not math.isfinite(getattr(self, name) or 0):
                raise InvalidRequest(f"{name}: must be a time", name)
        for name in ("project", "error", "model", "search", "batch", "fault"):
            checked_text(getattr(self, name) or "", name, MAX_FILTER_CHARS)
        if len(self.tags) > MAX_TAGS:
            raise InvalidRequest(f"tag: a check has at most {MAX_TAGS} tags", "tag")
        for name, value in self.tags.items():
            if not TAG_NAME.fullmatch(name) or "\n" in value:
                raise InvalidRequest("tag: must be NAME:VALUE", "tag")
            checked_text(name + value, "tag", MAX_FILTER_CHARS)


class EndedCheck(BaseModel):
    """A check as it is archived. A cancelled one has no result."""

    id: str
    project: str = "default"
    status: Status = "succeeded"
    finished_at: float
    result: CheckResult | None = None
    request: dict[str, Any] | None = None
    batch: str | None = None
    #: The model whose answer was checked. By default, the one that the result names.
    model: str | None = None
    #: The check's tags. By default, those of the result or the request.
    tags: dict[str, str] | None = None
    text_expired: bool = False


class ClaimLabel(BaseModel):
    """What a person says of `original_response[start:end]`."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    hallucinated: bool


class LabelChanged(PAS2Error):
    """Somebody else has labelled the check since the caller read it."""


class Label(BaseModel):
    """What a person says of the original answer."""

    hallucinated: bool
    note: str | None = None
    sampled: bool = Field(False, description="Whether the review queue chose the check")
    labelled_at: float
    claims: list[ClaimLabel] = []


class StoredCheck(BaseModel):
    id: str
    project: str
    status: Status
    result: CheckResult | None = Field(description="Null if the check was cancelled")
    label: Label | None
    model: str = Field(description="The model whose answer was checked")
    tags: dict[str, str]
    batch: str | None
    finished_at: float
    text_expired: bool
    request: dict[str, Any] | None = Field(
        None, description="Null in a list, and once the text has expired"
    )


class Page(BaseModel):
    checks: list[StoredCheck]
    next_cursor: str | None


class Group(Share):
    """The rate is `flagged` over `judged`, which leaves out failed and cancelled checks."""

    key: str | None = Field(description="Null for the total, and for checks without the tag")
    start: float | None = Field(None, description="Of the day or the hour")
    checks: int
    judged: int
    flagged: int
    refused: int
    failed: int
    cancelled: int
    cost: float = Field(description="US dollars, of the checks whose cost is known")
    unpriced: int = Field(description="Checks whose cost is not known")


class Facets(BaseModel):
    """What checks can be grouped by, commonest first. `tags` holds the tags' names."""

    tags: list[str]
    models: list[str]
    projects: list[str]


class Mistakes(Share):
    """How often a verdict is wrong. The rate is `wrong` over `labelled`."""

    checks: int
    labelled: int = Field(description="Through the review queue")
    wrong: int


class ReviewFigures(BaseModel):
    flagged: Mistakes = Field(description="A wrong one is a false alarm")
    passed: Mistakes = Field(description="A wrong one is a miss")
    caught: Share | None = Field(description="The estimated share of hallucinations flagged")
    other_labels: int = Field(description="Given outside the queue, and so not counted")
    labels_without_text: int = Field(description="Given after the text expired; not exported")
