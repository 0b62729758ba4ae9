"""Types that parse settings as people write them: durations, lists, URLs and keys."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(value: object) -> object:
    unit = r"(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)"
    if isinstance(value, str) and (match := re.fullmatch(rf"\s*([\d.]+)\s*{unit}\s*", value)):
        return float(match[1]) * _UNITS[match[2][0]]
    return value


def split_names(value: object) -> object:
    if isinstance(value, str):
        return [name for part in value.strip("[] ").split(",") if (name := part.strip("\"' "))]
    return value


def _http_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// URL")
    return url.strip()


def _key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a character that no key has: paste it again")
    return SecretStr(text)


Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0, allow_inf_nan=False)]
Names = Annotated[list[str], NoDecode, BeforeValidator(split_names)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
Key = Annotated[SecretStr, AfterValidator(_key)]
