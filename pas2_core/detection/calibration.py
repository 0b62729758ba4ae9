"""A judge's scores as probabilities, and the threshold to use, as `pas2 calibrate` saves them."""

import json
import math
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from pas2_core.drafts import replacing
from pas2_core.errors import SettingsError, first_problem

FORMAT_VERSION = 1
#: Goes up when the judges' scores change so much that a file should be fitted again.
SCORES_VERSION = 3
#: Keeps the log-odds of a score of exactly 0 or 1 finite.
_MARGIN = 0.005

Share = Annotated[float, Field(ge=0, le=1)]


def log_odds(score: float) -> float:
    score = _MARGIN + (1 - 2 * _MARGIN) * score
    return math.log(score / (1 - score))


def logistic(x: float) -> float:
    return 0.5 + 0.5 * math.tanh(x / 2)


class Calibration(BaseModel):
    """Platt scaling for one judge. A probability above `threshold` is a hallucination."""

    format_version: int = FORMAT_VERSION
    scores_version: int = SCORES_VERSION
    judge: str
    slope: Annotated[FiniteFloat, Field(ge=0)]
    intercept: FiniteFloat
    threshold: Share
    false_alarm_rate: Share | None = Field(None, description="What the threshold was chosen for")
    rows: int | None = Field(None, description="How many labelled rows it was fitted on")

    @property
    def outdated(self) -> str | None:
        """A warning, if this was fitted on scores that this release does not give."""
        if self.scores_version == SCORES_VERSION:
            return None
        return (
            "PAS2_CALIBRATION was fitted on the scores of another release. "
            "Fit it again with `pas2 calibrate`."
        )

    def probability(self, score: float) -> float:
        return logistic(self.slope * log_odds(score) + self.intercept)

    def save(self, path: Path) -> None:
        with replacing(path) as draft:  # A worker may be starting.
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        def unusable(problem: str) -> SettingsError:
            return SettingsError(f"PAS2_CALIBRATION: {path} {problem}")

        again = "Make it again with `pas2 calibrate`."
        try:
            fields = json.loads(path.expanduser().read_bytes())
        except OSError as error:
            raise unusable(f"cannot be read: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise unusable(f"is not JSON. {again}") from None
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if not isinstance(version, int):
            raise unusable(f"is not a calibration file. {again}")
        if version > FORMAT_VERSION:
            raise unusable(f"has format {version}, which is newer than this release. Upgrade PAS2.")
        try:
            return cls.model_validate({"scores_version": 1} | fields)  # The first had no mark.
        except ValidationError as error:
            field, problem = first_problem(error)
            raise unusable(f"has a bad {field}: {problem}. {again}") from None
