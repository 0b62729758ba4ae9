"""A data frame's rows as requests. No library of frames is imported."""

import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from pas2_core.errors import InvalidRequest

from .choosing import AmbiguousColumns
from .reader import ColumnReader


def is_frame(value: object) -> bool:
    """Whether it is a table of pandas, Polars, pyarrow or Hugging Face's datasets."""
    return hasattr(value, "column_names") or (hasattr(value, "columns") and hasattr(value, "shape"))


def frame_requests(frame: Any, metadata: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
    """The fields of each row's request. Raises `InvalidRequest` for the first bad row.

    A request's `metadata` has the one given here, the row's id, and the columns passed through.
    """
    reader, requests = ColumnReader(), []
    for index, row in enumerate(_records(frame)):
        try:
            reading = reader.read(plain_value(row))
        except AmbiguousColumns as error:
            raise _bad_row(index, str(error)) from None
        if reading.problem:
            raise _bad_row(index, reading.problem)
        own = reading.rest.pop("metadata") if isinstance(reading.rest.get("metadata"), dict) else {}
        kept = {**(metadata or {}), **own, **reading.rest}
        kept |= {} if reading.id is None else {"id": reading.id}
        requests.append(reading.fields | ({"metadata": kept} if kept else {}))
    for message, rows in reader.warnings.items():
        warnings.warn(f"In {rows:,} of the frame's rows, {message}", stacklevel=3)
    if reader.possible_answers:
        name = next(iter(reader.possible_answers))
        advice = f"{name!r} is not checked. If it holds the model's answers, name it 'response'."
        warnings.warn(advice, stacklevel=3)
    return requests


def plain_value(value: Any) -> Any:
    """A value from numpy, pandas or Arrow as plain JSON, with None for whatever is missing."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Mapping):
        return {str(name): plain_value(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_value, value))
    if isinstance(value, BaseModel):
        return plain_value(value.model_dump())
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "tolist"):
        return plain_value(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return to_jsonable_python(value, fallback=str)


def _records(frame: Any) -> Iterable[Mapping[Any, Any]]:
    names = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    if len(set(names)) < len(names):
        raise InvalidRequest("queries: has two columns of one name. Rename one", "queries")
    rows: Iterable[Mapping[Any, Any]] = frame
    if hasattr(frame, "to_dicts"):
        rows = frame.to_dicts()
    elif hasattr(frame, "to_pylist"):
        rows = frame.to_pylist()
    elif hasattr(frame, "index"):
        named_index = all(frame.index.names) and not set(frame.index.names) & set(names)
        rows = (frame.reset_index() if named_index else frame).to_dict("records")
    return rows


def _bad_row(index: int, problem: str) -> InvalidRequest:
    """A frame has no flags, so advice that names one gives way to what can be done in Python."""
    cause, _, advice = problem.rpartition(". ")
    if advice.endswith("--map response="):
        problem = f"{cause}. To check fresh answers from the target model, drop that column"
    elif "--column" in advice or "--map" in advice:
        problem = f"{cause}. Rename the right column, as with df.rename(columns=...)"
    return InvalidRequest(f"Request {index}: {problem}", str(index))
