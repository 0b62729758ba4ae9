"""Reads the variables whose names no field can declare, such as `PAS2_ENDPOINT_<NAME>_URL`."""

import os
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError

from pas2_core.errors import SettingsError, first_problem

Parsed = TypeVar("Parsed", bound=BaseModel)


@dataclass(frozen=True)
class Variables:
    """The variables that are set and not empty, by their names in upper case."""

    environment: dict[str, str] = field(repr=False)
    dotenv: dict[str, str] = field(repr=False)

    @classmethod
    def read(cls) -> "Variables":
        return cls(_not_empty(os.environ), _not_empty(dotenv_values(".env", encoding="utf-8-sig")))

    @property
    def merged(self) -> dict[str, str]:
        return self.dotenv | self.environment

    def without(self, names: Container[str]) -> "Variables":
        places = (self.environment, self.dotenv)
        return Variables(*({k: v for k, v in place.items() if k not in names} for place in places))

    def grouped(self, pattern: re.Pattern[str]) -> dict[str, dict[str, str]]:
        """Values by the pattern's first group, then by its second, both in lower case."""
        groups: dict[str, dict[str, str]] = {}
        for name, value in self.merged.items():
            if match := pattern.fullmatch(name):
                groups.setdefault(match[1].lower(), {})[match[2].lower()] = value
        return groups


def parse(model: type[Parsed], fields: Mapping[str, Any], name_of: Callable[[str], str]) -> Parsed:
    """Validate `fields`. `name_of` gives the variable of one, from its name in upper case."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        place, problem = first_problem(error)
        problem = "is missing" if problem == "Field required" else problem
        raise SettingsError(f"{name_of(place.partition('.')[0].upper())}: {problem}") from None


def _not_empty(source: Mapping[str, str | None]) -> dict[str, str]:
    return {name.upper(): value for name, value in source.items() if value}
