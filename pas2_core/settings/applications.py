"""Reads the `PAS2_APP_<NAME>_*` settings of the user's own services, which `app:NAME` asks."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from .endpoints import Quota
from .values import HttpUrl, Key
from .variables import Variables, parse

APP_SETTINGS = ("URL", "KEY", "HEADERS", "RPM", "TPM", "CONCURRENCY", "BODY", "ANSWER", "CONTEXT")
APP_VARIABLE = re.compile(rf"PAS2_APP_(\w+)_({'|'.join(APP_SETTINGS)})")
PLACEHOLDERS = ("query", "history", "messages", "context", "system_prompt", "tools")

_NAMES = "|".join(PLACEHOLDERS)
#: `{{query}}`, or `{query}`, `${query}` or `$query`, as other tools' templates spell it.
PLACEHOLDER = re.compile(rf"\{{\{{\s*({_NAMES})\s*\}}\}}|\$?\{{({_NAMES})\}}|\$({_NAMES})\b")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\]|\\.)*"|{PLACEHOLDER.pattern}')


def placeholders_in(template: Any) -> set[str]:
    return {"".join(names) for names in PLACEHOLDER.findall(json.dumps(template))}


def _template(template: Any) -> Any:
    if isinstance(template, str):
        # A placeholder that stands for a whole value may be written without its quotes.
        quoted = _STRING_OR_PLACEHOLDER.sub(
            lambda found: found[0] if found[0].startswith('"') else f'"{found[0]}"', template
        )
        try:
            template = json.loads(quoted)
        except ValueError:
            raise ValueError('must be JSON, such as {"question": "{{query}}"}') from None
    for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", json.dumps(template)):
        if name not in PLACEHOLDERS:
            raise ValueError(f"has {{{{{name}}}}}, which is none of {', '.join(PLACEHOLDERS)}")
    if not placeholders_in(template) & {"query", "messages"}:
        raise ValueError("needs {{query}} or {{messages}}, where the question goes")
    return template


def _headers(headers: Any) -> Any:
    with suppress(ValueError):
        headers = json.loads(headers) if isinstance(headers, str) else headers
    if not isinstance(headers, dict) or not all(map(_HEADER_NAME.fullmatch, headers)):
        raise ValueError('must be JSON, such as {"x-api-key": "..."}')
    return headers


class App(Quota):
    url: HttpUrl
    key: Key | None = None
    headers: Annotated[dict[str, Key], BeforeValidator(_headers)] = Field({})
    #: The request, as JSON with placeholders in its strings.
    body: Annotated[Any, BeforeValidator(_template)] = Field(
        {"query": "{{query}}", "history": "{{history}}"}
    )
    #: Where the reply has the answer and the passages, as JMESPath.
    answer: str = "answer"
    context: str = "context"


def app_name(model: str) -> str:
    """The NAME of `app:NAME`, as `named_apps` spells it."""
    return model.partition(":")[2].strip().lower().replace("-", "_")


def app_variable(name: str, setting: str) -> str:
    return f"PAS2_APP_{name.upper()}_{setting}"


def named_apps() -> dict[str, App]:
    found = Variables.read().grouped(APP_VARIABLE)
    return {name: parse(App, fields, partial(app_variable, name)) for name, fields in found.items()}
