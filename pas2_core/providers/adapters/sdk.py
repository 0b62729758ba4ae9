"""Calls Mistral and OpenAI through their SDKs' usual methods, for the `PAS2` class.

Users of that class replace the clients and patch the methods, so each call looks its method up.
Workers post the same requests themselves, which takes a fraction of the processor time.
"""

import json
import os
import threading
from abc import abstractmethod
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import httpx2
from pydantic import BaseModel

from pas2_core.errors import ProviderError
from pas2_core.providers.base import Call, Exchange
from pas2_core.providers.failures import one_line
from pas2_core.providers.transport import BoundedTransport, timeouts
from pas2_core.settings import Settings

from .compatible import Compatible
from .http import exchange_of
from .mistral import Mistral
from .openai import OpenAI

_NEEDED = ("model", "messages")
_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")


@dataclass
class _Underway:
    """What a call needs beside the SDK's method: a timeout, more fields, the raw response."""

    timeout: float
    extra_body: dict[str, Any] = field(default_factory=dict)
    response: httpx2.Response | None = None


_underway: ContextVar[_Underway | None] = ContextVar("underway", default=None)


class _RecordingTransport(BoundedTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if (call := _underway.get()) is None:  # The user is calling the client.
            return super().handle_request(request)
        if call.extra_body:
            del request.headers["content-length"]
            body = json.loads(request.read()) | call.extra_body
            request = httpx2.Request("POST", request.url, headers=request.headers, json=body)
        request.extensions["timeout"] = timeouts(call.timeout).as_dict()
        call.response = super().handle_request(request)
        return call.response


class ThroughSdk(Compatible):
    def __init__(self, provider: str, settings: Settings, client: Any = None) -> None:
        """`client` is the user's own, or a mock."""
        super().__init__(provider, settings)
        self.needs_settings = client is None
        self._client = client
        self._lock = threading.Lock()

    @property
    def client(self) -> Any:
        with self._lock:
            if self._client is None:
                timeout = timeouts(self.settings.call_timeout)
                http = httpx2.Client(transport=_RecordingTransport(), timeout=timeout)
                self._client = self.connect(http)
            return self._client

    def has_made(self, client: object) -> bool:
        return client is self._client

    def load(self, model: str) -> None:
        _ = self.client

    @abstractmethod
    def connect(self, http: httpx2.Client) -> Any:
        """Import the SDK, and build its client."""

    @abstractmethod
    def complete(self, call: Call, body: dict[str, Any], underway: _Underway) -> Any:
        """Call the SDK's usual method."""

    def post(self, call: Call, body: dict[str, Any]) -> Exchange:
        json.dumps(body, ensure_ascii=False).encode()  # Each SDK fails in its own way on bad text.
        underway = _Underway(call.timeout)
        token = _underway.set(underway)
        try:
            returned = self.complete(call, body, underway)
        except Exception as error:  # A patch or a mock may raise anything.
            # An SDK also raises on a reply that fails its validation, which may still be usable.
            response = underway.response or _response_in(error)
            if response is None:
                raise self._failure(call.model, error) from error
            return exchange_of(response)
        finally:
            _underway.reset(token)
        if underway.response and isinstance(returned, str | list):  # The reply was no JSON object.
            return exchange_of(underway.response)
        headers = dict(underway.response.headers.items()) if underway.response else {}
        return Exchange(200, json.dumps(_completion(returned), default=_plain).encode(), headers)

    def _failure(self, model: str, error: Exception) -> ProviderError:
        for cause in (error, error.__cause__):
            if isinstance(cause, httpx2.HTTPError):
                return self.no_response(model, cause)
        message = f"The client of {model} raised {type(error).__name__}."
        return ProviderError("client_error", message, one_line(str(error)))


class MistralSdk(ThroughSdk, Mistral):
    def connect(self, http: httpx2.Client) -> Any:
        from mistralai.client import Mistral as Client
        from mistralai.client.utils.logger import NoOpLogger

        return Client(
            api_key=self.key,
            server_url=str(self.base_url).removesuffix("/v1"),
            client=http,
            debug_logger=NoOpLogger(),  # The SDK's own logger would log the key.
        )

    def complete(self, call: Call, body: dict[str, Any], underway: _Underway) -> Any:
        if self.needs_settings:  # The method takes no unknown field, so our transport adds them.
            unknown = {"max_completion_tokens", *call.prompt.extra_body}
            underway.extra_body = {name: body[name] for name in unknown if name in body}
            body = {
                name: value
                for name, value in body.items()
                if name not in unknown or name in _NEEDED
            }
        return self.client.chat.complete(**body)


class OpenAISdk(ThroughSdk, OpenAI):
    def connect(self, http: httpx2.Client) -> Any:
        import openai

        # The SDK sends the headers of its variables to any address, so they are overridden.
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ambient = [line.partition(":")[0].strip() for line in lines if ":" in line]
        headers: Any = dict.fromkeys(
            [*ambient, "OpenAI-Organization", "OpenAI-Project"], openai.omit
        )
        headers = {
            name: self.headers().get(name.lower(), unsent) for name, unsent in headers.items()
        }
        named = set(map(str.lower, headers))
        return openai.OpenAI(
            api_key=self.key,
            base_url=self.base_url.copy_with(query=None),
            default_query=dict(self.base_url.params),
            default_headers=headers
            | {k: v for k, v in self.extra_headers.items() if k not in named},
            max_retries=0,
            http_client=http,
        )

    def complete(self, call: Call, body: dict[str, Any], underway: _Underway) -> Any:
        if extra := call.prompt.extra_body:
            body = {k: v for k, v in body.items() if k not in extra or k in _NEEDED} | {
                "extra_body": extra
            }
        return self.client.chat.completions.create(**body)


def _response_in(error: Exception) -> httpx2.Response | None:
    """The response that an SDK's error carries."""
    found = (getattr(error, name, None) for name in ("response", "raw_response"))
    return next((response for response in found if isinstance(response, httpx2.Response)), None)


def _completion(returned: Any) -> Any:
    """An SDK's object, or as much of a mock as has been given values."""
    if isinstance(returned, BaseModel | Mapping):
        return returned

    def fields(holder: Any, *names: str) -> Any:
        plain = isinstance(holder, Mapping)
        return holder if plain else {name: getattr(holder, name, None) for name in names}

    try:
        choice = fields(returned.choices[0], "message", "finish_reason")
    except (AttributeError, LookupError, TypeError):
        return {}
    message = fields(choice.get("message"), "content", "refusal", "tool_calls")
    return {
        "model": getattr(returned, "model", None),
        "choices": [{**choice, "message": message}],
        "usage": fields(getattr(returned, "usage", None), *_TOKEN_COUNTS),
    }


def _plain(value: object) -> Any:
    """An SDK's object in a form for JSON. An attribute that a mock made up is null."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True, warnings=False)
    return vars(value) if isinstance(value, SimpleNamespace) else None
