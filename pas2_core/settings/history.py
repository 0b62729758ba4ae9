"""Settings of the history in SQL, and of the alerts that watch it."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from .values import HttpUrl, Seconds, split_names

#: In `alert_above`, stands for every tag.
EVERY_TAG = "*"


def _levels(value: object) -> object:
    """`0.2`, `20%` or `feature=0.2,feature:billing=5%`, as a level for each kind of tag."""
    if isinstance(value, int | float):
        return {EVERY_TAG: value}
    parts = split_names(value)
    if not isinstance(parts, list):
        return value
    levels = {}
    for part in parts:
        tag, _, level = part.rpartition("=")
        share = share_of(level)
        if not 0 < share < 1:
            raise ValueError("must be a rate between 0 and 1, such as 0.2, 20% or feature=0.2")
        levels[tag.strip() or EVERY_TAG] = share
    return levels


def share_of(text: str) -> float:
    """Read `0.05` or `5%`. Anything else is NaN, which lies in no range."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return float("nan")


class HistorySettings(BaseModel):
    database_url: SecretStr | None = None
    text_retention: Annotated[Seconds, Field(ge=1)] | None = None
    alert_url: HttpUrl | None = None
    alert_above: Annotated[
        dict[str, Annotated[float, Field(gt=0, lt=1)]], NoDecode, BeforeValidator(_levels)
    ] = {}
    alert_window: Annotated[Seconds, Field(ge=1)] = 3600
