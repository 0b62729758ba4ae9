"""Every provider behind one `chat`."""

import re
import threading
import time
from collections.abc import Iterable
from functools import partial

from pas2_core.errors import ProviderError, SettingsError
from pas2_core.models import Prompt, Reply
from pas2_core.models.calls import Attempt, Gate
from pas2_core.settings import Settings, needs_model, provider_of

from .base import Exchange, JsonMode, Provider
from .failures import allowance, failure_of
from .prices import cost_of, price_of
from .retry import OpenGate, with_retries
from .wire import read_reply

_LOOSER: dict[JsonMode, JsonMode] = {"json_schema": "json_object", "json_object": "text"}
_ABOUT_FORMAT = re.compile(r"response.format|json.?(schema|object|mode)|grammar", re.IGNORECASE)


class Providers:
    """Safe across threads. An SDK is imported when its provider is first used."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._adapters: dict[str, Provider] = {}
        self._modes: dict[str, JsonMode] = {}
        self._lock = threading.Lock()

    def adapter(self, provider: str) -> Provider:
        with self._lock:
            if provider not in self._adapters:
                self._adapters[provider] = self._connect(provider)
            return self._adapters[provider]

    def _connect(self, provider: str) -> Provider:
        endpoint = self._settings.endpoint(provider)
        if provider == "local":
            from .local import LocalProvider

            return LocalProvider(self._settings.cache_dir)
        if provider == "mistral":
            from .mistral import MistralProvider

            return MistralProvider(endpoint)
        from .openai import OpenAIProvider

        return OpenAIProvider(provider, endpoint)

    def warm(self, models: Iterable[str]) -> None:
        """Do now what would slow the first call: imports, prices, loading weights."""
        for model in filter(needs_model, models):
            adapter = self.adapter(provider_of(model))
            price_of(model, self._settings)
            if load := getattr(adapter, "load", None):
                load(model.partition(":")[2])

    def chat(
        self,
        model: str,
        prompt: Prompt,
        gate: Gate | None = None,
        attempts: int | None = None,
        timeout: float | None = None,
    ) -> Reply:
        """Ask a model, with retries. A server that refuses a schema is asked more loosely."""
        try:
            self._settings.require([model])
            adapter = self.adapter(provider_of(model))
        except SettingsError as error:
            raise ProviderError("missing_key", str(error)) from None
        mode: JsonMode = self._modes.get(model, "json_schema") if prompt.schema else "text"
        tokens = sum(len(message.content) // 4 + 4 for message in prompt.messages)
        attempts = attempts or self._settings.call_attempts
        while True:
            send = partial(self._attempt, adapter, model, prompt, mode)
            try:
                reply = with_retries(
                    send, model, tokens, gate or OpenGate(), self._settings, attempts, timeout
                )
            except ProviderError as error:
                # Not every server says what it disliked, so any refusal earns a looser try.
                refused = error.code == "bad_request" or _ABOUT_FORMAT.search(error.detail)
                if not refused or mode not in _LOOSER:
                    raise
                mode = _LOOSER[mode]
            else:
                if prompt.schema:
                    self._modes[model] = mode
                return reply

    def _attempt(
        self,
        adapter: Provider,
        model: str,
        prompt: Prompt,
        mode: JsonMode,
        timeout: float,
        booked: int,
    ) -> tuple[Reply | None, Attempt]:
        started = time.monotonic()
        reply = failure = None
        headers = {}
        try:
            came = adapter.send(model.partition(":")[2], prompt, mode, timeout)
            if isinstance(came, Exchange):
                headers = dict(came.headers)
                if not 200 <= came.status < 300:
                    key = self._settings.endpoint(provider_of(model)).key
                    raise failure_of(model, came, key.get_secret_value() if key else None)
                came = read_reply(model, came.body)
            reply = came
            reply.usage.cost = cost_of(reply.usage, price_of(model, self._settings))
        except ProviderError as error:
            failure = error
        except UnicodeEncodeError:
            failure = ProviderError("bad_request", "The prompt is not valid Unicode text.")
        return reply, Attempt(
            model,
            seconds=time.monotonic() - started,
            booked_tokens=booked,
            usage=reply.usage if reply else None,
            error=failure,
            requests=allowance(headers, "requests", "req-minute"),
            tokens=allowance(headers, "tokens", "tokens-minute"),
        )
