"""The keys and clients that the `PAS2` class shows as attributes, and that its users replace."""

import inspect
import threading
from contextlib import suppress
from typing import Any

from pydantic import SecretStr

from pas2_core.errors import SettingsError
from pas2_core.providers.adapters.sdk import MistralSdk, OpenAISdk, ThroughSdk
from pas2_core.providers.registry import Providers
from pas2_core.settings import Settings

_ADAPTERS: dict[str, type[ThroughSdk]] = {"mistral": MistralSdk, "openai": OpenAISdk}


class SdkClient:
    """The SDK's client, or None without a key. It is made on first use, since an SDK is slow to
    import. Having no `__set__`, it is assigned and patched as a plain attribute is."""

    def __init__(self, provider: str) -> None:
        self._provider = provider

    def __get__(self, detector: Any, owner: type | None = None) -> Any:
        return self if detector is None else detector._clients.own_client(detector, self._provider)


class SdkClients:
    """Keeps the adapters in step with a detector's `*_api_key` and `*_client`."""

    def __init__(self, settings: Settings, providers: Providers) -> None:
        self._settings = settings
        self._providers = providers
        self._lock = threading.RLock()
        #: By provider: the key in use, the adapter made from it, and the user's own client.
        self.keys = {provider: self._key_in_settings(provider) for provider in _ADAPTERS}
        self._own: dict[str, ThroughSdk | None] = {}
        self._assigned: dict[str, Any] = {}
        for provider in _ADAPTERS:
            self._connect(provider)

    def follow(self, detector: object) -> None:
        """Take over whatever has been assigned or patched since the last call."""
        with self._lock:
            for provider, adapter in _ADAPTERS.items():
                self._follow_key(detector, provider)
                name = f"{provider}_client"
                replaced = not isinstance(inspect.getattr_static(detector, name), SdkClient)
                client = getattr(detector, name) if replaced else None
                if client is not self._assigned.get(provider):
                    self._assigned[provider], own = client, self._own[provider]
                    is_own = client is None or (own and own.has_made(client))
                    chosen = own if is_own else adapter(provider, self._settings, client)
                    self._providers.use(provider, chosen)

    def own_client(self, detector: object, provider: str) -> Any:
        with self._lock:
            self._follow_key(detector, provider)
            own = self._own[provider]
        return own.client if own else None

    def _follow_key(self, detector: object, provider: str) -> None:
        key = getattr(detector, f"{provider}_api_key") or None
        if key != self.keys[provider]:
            settings, self.keys[provider] = self._settings, key
            settings.variables = settings.variables.without(settings.preset(provider).keys)
            setattr(settings, f"{provider}_api_key", key and SecretStr(key))
            self._connect(provider)

    def _connect(self, provider: str) -> None:
        """Build the provider's adapter. With no usable key there is none, and a call says why."""
        usable = self._key_in_settings(provider)
        self._own[provider] = _ADAPTERS[provider](provider, self._settings) if usable else None
        self._assigned[provider] = None
        self._providers.use(provider, self._own[provider])

    def _key_in_settings(self, provider: str) -> str | None:
        with suppress(SettingsError):  # Bad settings matter only if the provider is used.
            if key := self._settings.endpoint(provider).key:
                return key.get_secret_value()
        return None
