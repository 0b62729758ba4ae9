"""The adapter for `app:NAME`, the user's own HTTP service."""

import json
import re
from dataclasses import replace
from typing import Any

import httpx2
import jmespath
from jmespath.exceptions import JMESPathError

from pas2_core.errors import ProviderError, SettingsError
from pas2_core.models import Reply
from pas2_core.providers.applications import inputs_of, misfit, outline, reply_of, unread_lists
from pas2_core.providers.base import Call, Diagnosis, Exchange, Received
from pas2_core.providers.failures import MESSAGES, ErrorReply
from pas2_core.providers.limits import allowance
from pas2_core.providers.prices import billed
from pas2_core.providers.wire import Tokens, read_json
from pas2_core.settings.applications import PLACEHOLDER, placeholders_in

from .http import HttpAdapter

_DIAGNOSIS_SECONDS = 10.0
#: JMESPath for the whole reply, which then need not be JSON.
_WHOLE_REPLY = "@"
#: The value of `PAS2_APP_<NAME>_CONTEXT` for a service that returns no passages.
_NO_PASSAGES = "none"


class Application(HttpAdapter):
    messages = MESSAGES | {
        "bad_key": "{model} refused the key: check {KEY} and _HEADERS.",
        "forbidden": "{model} denied access: check {KEY}.",
        "bad_request": "{model} refused the request with HTTP {status}: check {URL} and _BODY.",
        "out_of_credit": "{model} says that it is out of credit.",
        "spend_cap": "{model} says that it has reached a spending limit.",
        "no_quota": "{model} says that its plan allows no calls.",
        "reply_too_large": "{model} sent a reply that is too large to read: check {URL}.",
    }

    def cause(self, reply: ErrorReply) -> str:
        """A service may say 404 of one question, when it finds no document."""
        cause = super().cause(reply)
        return "bad_request" if cause == "unknown_model" else cause

    def load(self, model: str) -> None:
        app = self.settings.app(model)
        for setting, path in (("ANSWER", app.answer), ("CONTEXT", app.context)):
            try:
                jmespath.compile(path)
            except JMESPathError:
                name = self.settings.variable_of(model, setting)
                raise SettingsError(
                    f"{name}: must be JMESPath, such as data.items[0].text"
                ) from None

    def send(self, call: Call) -> Received:
        app = self.settings.app(call.model)
        advice = f"put {{{{%s}}}} in {self.settings.variable_of(call.model, 'BODY')}"
        inputs, unsent = inputs_of(call, placeholders_in(app.body), advice, self.settings)
        body = _filled(app.body, inputs)
        key = app.key.get_secret_value() if app.key else ""
        own = {name.lower(): value.get_secret_value() for name, value in app.headers.items()}
        headers = ({"authorization": f"Bearer {key}"} if key else {}) | own
        exchange = self.request(call.model, httpx2.URL(app.url), headers, body, call.timeout)
        limits = allowance(exchange.headers, "requests"), allowance(exchange.headers, "tokens")
        if not 200 <= exchange.status < 300:
            return Received(self.refusal(call.model, exchange, [key, *own.values()]), *limits)
        try:
            reply = self._read(call, exchange)
            return Received(replace(reply, warnings=unsent + reply.warnings), *limits)
        except ProviderError as error:
            error.usage = billed(call.model, Tokens(None, None), self.settings)
            return Received(error, *limits)

    def _read(self, call: Call, exchange: Exchange) -> Reply:
        app = self.settings.app(call.model)
        content = self._content(call, exchange)
        advice = {
            part: f"Set {self.settings.variable_of(call.model, part.upper())} to the right path."
            for part in ("answer", "context")
        }
        answer = _search(app.answer, content)
        context = [] if app.context.lower() == _NO_PASSAGES else _search(app.context, content)
        # A path that the operator set must lead somewhere, if only to a null.
        lacks_context = (
            context is None
            and "context" in app.model_fields_set
            and _search(app.context, _nulls_as_lists(content)) is None
        )
        if answer is None or lacks_context:
            part, path = ("answer", app.answer) if answer is None else ("context", app.context)
            raise misfit(
                call, f"nothing at `{path}`: its reply is {outline(content)}", advice[part]
            )
        reply = reply_of(call, answer, context, advice, self.settings)
        if "context" not in app.model_fields_set:
            setting = self.settings.variable_of(call.model, "CONTEXT")
            hint = f"If those are its passages, set {setting}. If it has none, set that to none."
            return replace(reply, warnings=unread_lists(call, content, hint))
        return reply

    def _content(self, call: Call, exchange: Exchange) -> Any:
        takes_text = self.settings.app(call.model).answer == _WHOLE_REPLY
        if takes_text and "json" not in exchange.headers.get("content-type", ""):
            return httpx2.Response(200, headers=exchange.headers, content=exchange.body).text
        try:
            return read_json(call.model, exchange.body)
        except ProviderError as error:
            setting = self.settings.variable_of(call.model, "ANSWER")
            error.message += f" If it answers in plain text, set {setting} to {_WHOLE_REPLY}."
            raise

    def diagnose(self, model: str) -> Diagnosis:
        """A GET shows that the service listens. Any status will do, since it asks no question."""
        self.load(model)
        self.request(model, httpx2.URL(self.settings.app(model).url), {}, None, _DIAGNOSIS_SECONDS)
        return Diagnosis("ok", "It answers at its address. No question was sent.")


def _filled(template: Any, inputs: dict[str, Any]) -> Any:
    """Fill a template. A string that is one placeholder takes its value, and others its text."""

    def value(placeholder: re.Match[str]) -> Any:
        return inputs["".join(placeholder.groups(""))]

    def text(placeholder: re.Match[str]) -> str:
        found = value(placeholder) or ""
        return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)

    if isinstance(template, dict):
        return {key: _filled(inner, inputs) for key, inner in template.items()}
    if isinstance(template, list):
        return [_filled(inner, inputs) for inner in template]
    if not isinstance(template, str):
        return template
    whole = PLACEHOLDER.fullmatch(template)
    return value(whole) if whole else PLACEHOLDER.sub(text, template)


def _search(path: str, content: Any) -> Any:
    try:
        return jmespath.search(path, content)
    except (JMESPathError, TypeError):  # A function or a comparison met a value of another type.
        return None


def _nulls_as_lists(content: Any) -> Any:
    """Replace nulls with [], since JMESPath gives None for a null and for a missing key alike."""
    return json.loads(
        json.dumps(content),
        object_hook=lambda found: {k: [] if v is None else v for k, v in found.items()},
    )
