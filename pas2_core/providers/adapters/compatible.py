"""The adapter for any server that speaks OpenAI's format. The hosted providers' extend it."""

import json
import re
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import httpx2

from pas2_core.errors import ProviderError
from pas2_core.models import Reply, Usage
from pas2_core.models.calls import Allowance
from pas2_core.providers.base import Call, Diagnosis, Exchange, Received
from pas2_core.providers.failures import likely_status
from pas2_core.providers.limits import allowance, number
from pas2_core.providers.prices import billed
from pas2_core.providers.wire import (
    bad_reply,
    read_answer,
    read_json,
    read_tokens,
    request_body,
    text_of,
)
from pas2_core.settings import Settings

from .http import HttpAdapter

LISTING_SECONDS = 10.0

#: A path that leads to the API as it is: it names a version, as `/v1beta/openai` does, or one of
#: Azure's deployments.
_COMPLETE_PATH = re.compile(r"/v\d|/openai/deployments/")
_OTHER_LIMIT_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
#: Models that take tools in chat completions only with reasoning off.
_NO_REASONING_WITH_TOOLS = re.compile(r"gpt-(?:5\.6|6)\b")
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not supported|unrecogni[sz]ed|unknown (param|field|name)|extra.(forbidden|input)",
    re.IGNORECASE,
)


class Compatible(HttpAdapter):
    #: The request field that limits the reply's tokens, until a model asks for the other one.
    limit_field = "max_tokens"
    #: What the provider's own SDK adds to its address. Without it, `/v1` is added if need be.
    api_path: str | None = None

    def __init__(self, provider: str, settings: Settings) -> None:
        super().__init__(provider, settings)
        endpoint = settings.endpoint(provider)
        self.key = endpoint.key.get_secret_value() if endpoint.key else ""
        #: The headers that the operator set for this address.
        self.extra_headers = {k: v.get_secret_value() for k, v in endpoint.headers.items()}
        self._secrets = [self.key, *self.extra_headers.values()]
        url = httpx2.URL(endpoint.url or "")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self.base_url = url.copy_with(path=path if endpoint.exact_url else self._api_path(path))
        self._chat_url = self.url("chat/completions")
        self._limit_fields: dict[str, str] = {}
        #: The models that have rejected tools beside reasoning, such as an Azure deployment.
        self._unreasoning: set[str] = set()

    def _api_path(self, path: str) -> str:
        # A named endpoint with a preset's name may be any gateway.
        if self.api_path is None or self.provider in self.settings.endpoints:
            return path if _COMPLETE_PATH.search(path) else f"{path}/v1"
        if path.endswith((self.api_path, "/v1")) or "/openai/deployments/" in path:
            return path
        return path.removesuffix(self.api_path.rpartition("/")[0]) + self.api_path

    def url(self, route: str) -> httpx2.URL:
        """The URL of a route. It keeps the address's query, such as Azure's `api-version`."""
        return self.base_url.copy_with(path=f"{self.base_url.path.rstrip('/')}/{route}")

    def chat_url(self, call: Call) -> httpx2.URL:
        return self._chat_url

    def headers(self) -> dict[str, str]:
        # Some servers want the header even when they check no key.
        return {"authorization": f"Bearer {self.key or 'none'}", **self.extra_headers}

    # Calls

    def body(self, call: Call) -> dict[str, Any]:
        limit_field = self._limit_fields.get(call.name, self.limit_field)
        body = request_body(call.name, call.prompt, call.mode, limit_field)
        if "tools" in body and (
            call.name in self._unreasoning or _NO_REASONING_WITH_TOOLS.match(call.name)
        ):
            body.setdefault("reasoning_effort", "none")
        return body

    def post(self, call: Call, body: dict[str, Any]) -> Exchange:
        return self.request(call.model, self.chat_url(call), self.headers(), body, call.timeout)

    def send(self, call: Call) -> Received:
        body = self.body(call)
        exchange = self.post(call, body)
        try:
            return Received(self.read(call, exchange), *self.allowances(exchange))
        except ProviderError as error:
            resend = error.status in (400, 422) and self.learn(call, body, error)
            return Received(error, *self.allowances(exchange), resend=resend)

    def read(self, call: Call, exchange: Exchange) -> Reply:
        completion = self._json(call.model, exchange)
        try:
            self._raise_error_within(call.model, completion, exchange)
            text, outcome = read_answer(call.model, completion)
        except ProviderError as error:
            if isinstance(completion, dict) and any(map(completion.get, ("usage", "choices"))):
                error.usage = self.usage(call, completion, exchange)
            raise
        answered_by = text_of(completion.get("model")) or call.name
        return Reply(text, outcome, answered_by, self.usage(call, completion, exchange))

    def usage(self, call: Call, completion: dict[str, Any], exchange: Exchange) -> Usage:
        usage = billed(call.model, read_tokens(completion.get("usage")), self.settings)
        if usage.cost is None:
            # LiteLLM states each call's cost, and states 0 for a model that it has no price for.
            usage.cost = number(exchange.headers.get("x-litellm-response-cost")) or None
        return usage

    def allowances(self, exchange: Exchange) -> tuple[Allowance | None, Allowance | None]:
        """The limits on requests and on tokens."""
        return allowance(exchange.headers, "requests"), allowance(exchange.headers, "tokens")

    def learn(self, call: Call, body: dict[str, Any], error: ProviderError) -> bool:
        """Learn from a rejection how to write the request. Returns whether to send it again."""
        if (
            "tools" in body
            and "reasoning_effort" in error.detail
            and "reasoning_effort" not in body
        ):
            self._unreasoning.add(call.name)
            return True
        if call.prompt.max_tokens is None or not _UNKNOWN_FIELD.search(error.detail):
            return False
        for sent, other in _OTHER_LIMIT_FIELD.items():
            if sent in body and sent in error.detail:
                self._limit_fields[call.name] = other
                return True
        return False

    def _json(self, model: str, exchange: Exchange) -> Any:
        if not 200 <= exchange.status < 300:
            raise self.refusal(model, exchange, self._secrets)
        return read_json(model, exchange.body)

    def _raise_error_within(self, model: str, content: Any, exchange: Exchange) -> None:
        """A gateway that has already sent 200 puts a later error, with its status, in the body."""
        if error := _error_within(content):
            code = number(error.get("code")) if isinstance(error, dict) else None
            text = json.dumps(error)
            status = int(code) if code and 400 <= code < 600 else likely_status(text)
            within = Exchange(status, text.encode(), exchange.headers)
            raise self.refusal(model, within, self._secrets)

    # pas2 doctor

    def get(self, url: httpx2.URL, headers: dict[str, str] | None = None) -> Any:
        headers = self.headers() | (headers or {})
        exchange = self.request(self.provider, url, headers, None, LISTING_SECONDS)
        return self._json(self.provider, exchange)

    def listing(self) -> dict[str, date | None]:
        """The models on offer, each with the day on which it shuts down."""
        return {card["id"]: day_of(card.get("shutdown_date")) for card in self.cards()}

    def cards(self) -> list[dict[str, Any]]:
        cards = cards_of(self.provider, self.get(self.url("models")))
        if self.settings.endpoint(self.provider).url != self.settings.preset(self.provider).url:
            # Without this parameter, LiteLLM expands a wildcard into the models that it knows.
            url = self.url("models").copy_merge_params({"return_wildcard_routes": True})
            with suppress(ProviderError):
                cards += cards_of(self.provider, self.get(url))
        return cards

    def is_listed_as(self, name: str, listed: str) -> bool:
        """A gateway may list a wildcard. Ollama and Gemini, behind any address, add to a name."""
        if "*" in listed:
            return fnmatchcase(name, listed)
        return listed in (name, f"{name}:latest", f"models/{name}")

    @cached_property
    def _listed(self) -> dict[str, date | None]:
        return self.listing()

    def diagnose(self, model: str) -> Diagnosis:
        try:
            listing = self._listed
        except ProviderError as error:
            if error.code in ("unknown_model", "bad_reply", "bad_request", "forbidden"):
                return Diagnosis("warning", "The provider lists no models, so this is unconfirmed.")
            return Diagnosis("warning" if error.code == "rate_limited" else "problem", str(error))
        name = model.partition(":")[2]
        matches = (listed for listed in listing if self.is_listed_as(name, listed))
        if (found := name if name in listing else next(matches, None)) is None:
            return self.unlisted(name)
        if (ends := listing[found]) is None:
            known = "passes this model on" if "*" in found else "lists the model"
            return Diagnosis("ok", f"The key works, and the provider {known}.")
        if ends <= date.today():
            return Diagnosis("problem", f"Its shutdown date, {ends}, has passed: name another.")
        return Diagnosis("warning", f"It is due to shut down on {ends}.")

    def unlisted(self, name: str) -> Diagnosis:
        return Diagnosis("problem", "The key works, but the provider does not list this model.")


def cards_of(provider: str, listing: Any) -> list[dict[str, Any]]:
    """The entries of a model list."""
    cards = listing.get("data") if isinstance(listing, dict) else listing
    if not isinstance(cards, list):
        raise bad_reply(provider, "with no list of models")
    return [card for card in cards if isinstance(card, dict) and isinstance(card.get("id"), str)]


def day_of(timestamp: object) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(timestamp)[:10])
    return None


def _error_within(content: Any) -> Any:
    """The error in a 200's body, if any: at the top, in a list, or in the first choice."""
    if isinstance(content, dict) and content.get("choices"):
        content = content["choices"]
    if isinstance(content, list) and content:
        content = content[0]
    return content.get("error") if isinstance(content, dict) else None
