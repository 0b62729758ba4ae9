"""Settings of the judges: the screen, the calibration and the encoder's files."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from .judge_registry import LOCAL_JUDGES, needs_model


def _free_judge(name: str) -> str:
    if needs_model(name):
        raise ValueError(f"must be {' or '.join(LOCAL_JUDGES)}")
    return name


class JudgeSettings(BaseModel):
    screen: Annotated[str, AfterValidator(_free_judge)] | None = None
    calibration: Path | None = None
    nli_base_dir: Path | None = None
