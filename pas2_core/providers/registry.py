"""Routes each call to its provider's adapter. `settings/presets.py` lists the providers."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module

from pas2_core.errors import ProviderError
from pas2_core.models import CheckRequest, Message, Prompt, Reply
from pas2_core.models.calls import Gate
from pas2_core.settings import Settings, needs_model, provider_of

from .base import Adapter, JsonMode
from .json_modes import JsonModes
from .prices import price_of
from .retry import OpenGate, RetriedCall

_PROBE_QUESTION = "Say OK."
_PROBE = Prompt(
    "probe",
    [Message(role="user", content=_PROBE_QUESTION)],
    max_tokens=16,
    request=CheckRequest(query=_PROBE_QUESTION),
)


class Providers:
    """Every provider behind one `chat`. Safe across threads. Adapters are imported on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._adapters: dict[str, Adapter] = {}
        #: The models whose settings have been found complete.
        self._callable: set[str] = set()
        self._modes = JsonModes()
        self._lock = threading.Lock()

    def adapter(self, provider: str) -> Adapter:
        with self._lock:
            if provider not in self._adapters:
                module, _, name = self._settings.preset(provider).adapter.partition(".")
                kind = getattr(import_module(f"{__package__}.adapters.{module}"), name)
                self._adapters[provider] = kind(provider, self._settings)
            return self._adapters[provider]

    def use(self, provider: str, adapter: Adapter | None) -> None:
        """Send a provider's calls through this adapter from now on, or with None, its usual one."""
        with self._lock:
            self._adapters.pop(provider, None)
            self._adapters |= {provider: adapter} if adapter else {}
            self._callable.clear()

    def warm(self, models: Iterable[str]) -> None:
        """Do now what would slow the first call: imports, prices, loading weights."""
        for model in filter(needs_model, models):
            self.adapter(provider_of(model)).load(model)
            price_of(model, self._settings)

    def chat(
        self,
        model: str,
        prompt: Prompt,
        gate: Gate | None = None,
        attempts: int | None = None,
        timeout: float | None = None,
    ) -> Reply:
        """Ask a model, with retries. A server that rejects a schema is asked more loosely."""
        attempts = attempts or self._settings.call_attempts
        adapter = self._adapter_for(model)
        call = RetriedCall(
            adapter, model, prompt, gate or OpenGate(), self._settings, attempts, timeout
        )
        if not prompt.schema:
            return call.send("text")
        mode: JsonMode = self._modes.first(model)
        rejections: list[ProviderError] = []
        while True:
            try:
                reply = call.send(mode)
            except ProviderError as error:
                if not (looser := self._modes.looser(mode, error)):
                    raise
                mode = looser
                rejections.append(error)
            else:
                self._modes.worked(model, mode, rejections)
                return reply

    def probe(
        self,
        model: str,
        gate: Gate | None = None,
        attempts: int = 1,
        timeout: float | None = None,
    ) -> Reply:
        """Ask a question that holds no user's text, so its error's `detail` is safe to show.

        A target is probed with its sampling settings, since a wrong one fails every question.
        """
        settings, prompt = self._settings, _PROBE
        if model in (settings.target_model, *settings.verifier_models):
            prompt = replace(
                prompt,
                temperature=settings.target_temperature,
                max_tokens=settings.target_max_tokens or prompt.max_tokens,
                extra_body=settings.target_extra_body,
            )
        return self.chat(model, prompt, gate, attempts, timeout)

    def _adapter_for(self, model: str) -> Adapter:
        if model not in self._callable:
            if not needs_model(model):
                raise ProviderError("unknown_model", f"{model!r} is a judge, not a chat model.")
            if problem := self._settings.why_not(model):
                known = self._adapters.get(provider_of(model))
                if known is None or known.needs_settings:
                    raise ProviderError("missing_key", problem)
            self._callable.add(model)
        return self.adapter(provider_of(model))
