"""Remembers which models lack strict JSON schemas, from the requests that they reject."""

import re
import time
from collections import Counter

from pas2_core.errors import ProviderError

from .base import JsonMode

#: A server may gain schemas, so the strict form is tried again after this many seconds.
REMEMBER_SECONDS = 600.0
#: If a server does not say what it disliked, it must reject this many calls in a row.
UNEXPLAINED_REFUSALS = 3

_LOOSER: dict[JsonMode, JsonMode] = {"json_schema": "json_object", "json_object": "text"}
_ABOUT_FORMAT = re.compile(r"response.format|json.?(schema|object|mode)|grammar", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"(un|not |n't )(support|available|implemented|recogni)", re.IGNORECASE)


class JsonModes:
    def __init__(self) -> None:
        self._remembered: dict[str, tuple[JsonMode, float]] = {}
        self._rejections: Counter[str] = Counter()

    def first(self, model: str) -> JsonMode:
        """The mode that a call starts with."""
        mode, until = self._remembered.get(model, ("json_schema", 0.0))
        return mode if time.monotonic() < until else "json_schema"

    def looser(self, mode: JsonMode, error: ProviderError) -> JsonMode | None:
        """The mode to try next. Not every server says what it disliked, so any 400 earns one."""
        about_format = error.code != "rate_limited" and _ABOUT_FORMAT.search(error.detail)
        return _LOOSER.get(mode) if error.code == "bad_request" or about_format else None

    def worked(self, model: str, mode: JsonMode, rejections: list[ProviderError]) -> None:
        """Note that `mode` worked, after the stricter modes got these errors in the same call."""
        if not rejections:
            self._rejections[model] = 0
            return
        self._rejections[model] += 1
        explained = all(
            _ABOUT_FORMAT.search(error.detail) and _UNSUPPORTED.search(error.detail)
            for error in rejections
        )
        if explained or self._rejections[model] >= UNEXPLAINED_REFUSALS:
            self._remembered[model] = mode, time.monotonic() + REMEMBER_SECONDS
