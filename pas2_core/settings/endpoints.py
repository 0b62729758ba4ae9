"""Reads a provider's address, the key and headers that were set for it, and its quota."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from pas2_core.errors import SettingsError

from .presets import PRESETS, Preset
from .values import HttpUrl, Key
from .variables import Variables, parse

ENDPOINT_VARIABLE = re.compile(r"PAS2_ENDPOINT_(\w+)_(URL|KEY|RPM|TPM|CONCURRENCY)")
#: Names that a named endpoint may not take. It may take any other, even a preset's.
_RESERVED = ("mistral", "openai", "local", "nli", "facts")
_ID_HEADERS = {
    "openai": {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"},
    "anthropic": {"ANTHROPIC_WORKSPACE_ID": "anthropic-workspace-id"},
}
_OLLAMA_PORT = 11434


class Quota(BaseModel):
    """Requests a minute, tokens a minute and calls at once, for the whole fleet."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rpm: PositiveFloat | None = None
    tpm: PositiveFloat | None = None
    concurrency: PositiveInt | None = None


class Endpoint(Quota):
    """How to reach a provider, and the quota that all its models share."""

    model_config = ConfigDict(extra="ignore")

    url: HttpUrl | None = None
    key: Key | None = None
    headers: dict[str, Key] = {}
    #: Whether `url` is used as it is, with no `/v1` added, as OpenAI's SDK uses its variable.
    exact_url: bool = False


def variable(provider: str, setting: str, *, named: bool = False) -> str:
    """The variable for a provider's KEY, URL, RPM, TPM or CONCURRENCY, to name in a message."""
    name, preset = provider.upper(), None if named else PRESETS.get(provider)
    if preset and setting == "KEY":
        return " or ".join(preset.keys)
    if preset and setting == "URL":
        return f"PAS2_{name}_BASE_URL" if preset.url or not preset.urls else preset.urls[0]
    # PAS2_ENDPOINT_<NAME>_* applies to a built-in provider and to a named endpoint alike.
    return f"PAS2_{name}_{setting}" if provider in _RESERVED else f"PAS2_ENDPOINT_{name}_{setting}"


def named_endpoints() -> dict[str, Endpoint]:
    """The endpoints that `PAS2_ENDPOINT_<NAME>_URL` variables define."""
    endpoints = {}
    for name, fields in Variables.read().grouped(ENDPOINT_VARIABLE).items():
        if name in _RESERVED:
            raise SettingsError(f"PAS2_ENDPOINT_{name.upper()}_*: {name} is built in. Rename it.")
        if "url" in fields:
            endpoints[name] = parse(Endpoint, fields, partial(variable, name, named=True))
        elif name not in PRESETS or not PRESETS[name].keys:
            raise SettingsError(f"{variable(name, 'URL', named=True)}: is missing")
    return endpoints


def preset_endpoint(provider: str, variables: Variables, given: Mapping[str, Any]) -> Endpoint:
    """A preset's endpoint. `given` has the settings' own fields, such as `openai_base_url`.

    A preset's variables are read only when it is used, so a host's own cannot stop PAS2.
    """
    preset, prefix, merged = PRESETS[provider], f"PAS2_{provider.upper()}", variables.merged
    places = (variables.environment, variables.dotenv)
    url_names = (f"{prefix}_BASE_URL", *preset.urls)
    url_name, home = next(
        ((name, place) for name in url_names for place in places if name in place), ("", {})
    )
    url = given.get("url") or home.get(url_name) or preset.url
    # Prefer a key from the place that set the address. Skip a place that sets another address.
    beside = [place for place in places if _may_serve(place, preset, url)]
    key_places = [home] if home.keys() & set(preset.keys) else beside
    key_name, key = next(
        ((name, place[name]) for name in preset.keys for place in key_places if name in place),
        ("", None),
    )
    if given.get("key") and _is_argument(given["key"].get_secret_value(), preset, variables):
        key_name, key = f"{provider}_api_key", given["key"]
    elif not key and (elsewhere := merged.keys() & set(preset.keys)):
        raise SettingsError(
            f"{min(elsewhere)} was set beside another address than {url_name or 'this one'}, "
            "so it is not sent: set the key and its address in the same place."
        )

    fields: dict[str, Any] = {"url": _ollama_url(url) if url and url_name == "OLLAMA_HOST" else url}
    names = {
        "URL": url_name or url_names[0],
        "KEY": key_name,
        "HEADERS": f"{provider.upper()}_CUSTOM_HEADERS",
    }
    for setting in ("RPM", "TPM", "CONCURRENCY"):
        own = f"{prefix}_{setting}"
        names[setting] = own if own in merged else variable(provider, setting)
        fields[setting.lower()] = given.get(setting.lower()) or merged.get(names[setting])
    fields["key"] = merged.get(variable(provider, "KEY", named=True)) or key
    # Headers beside a key that is not sent belong to that key's address.
    sent = [p for p in beside[::-1] if p in key_places or not p.keys() & set(preset.keys)]
    fields["headers"] = {k: v for place in sent for k, v in _headers(provider, place).items()}
    if provider == "openai":
        fields["exact_url"] = url_name in preset.urls and url == home[url_name]
    return parse(Endpoint, fields, names.__getitem__)


def _may_serve(place: Mapping[str, str], preset: Preset, url: str | None) -> bool:
    """Whether a key or a header from this place may go to `url`."""
    own = next((place[name] for name in preset.urls if name in place), None)
    return own is None or _origin(own) == _origin(url or "")


def _origin(url: str) -> list[str]:
    return url.strip().lower().split("/")[:3]


def _is_argument(key: str, preset: Preset, variables: Variables) -> bool:
    places = (variables.environment, variables.dotenv)
    return all(key != place.get(name, "").strip() for name in preset.keys for place in places)


def _headers(provider: str, place: Mapping[str, str]) -> dict[str, str]:
    """The variables that a provider's SDK turns into headers. The custom ones are one to a line."""
    if provider not in _ID_HEADERS:
        return {}
    headers = {
        header: place[name] for name, header in _ID_HEADERS[provider].items() if name in place
    }
    custom = place.get(f"{provider.upper()}_CUSTOM_HEADERS", "")
    lines = (line.partition(":") for line in custom.splitlines())
    return headers | {name.strip().lower(): value for name, colon, value in lines if colon}


def _ollama_url(host: str) -> str:
    """`OLLAMA_HOST` may leave out the scheme, the host or the port, as in `0.0.0.0` or `:8080`."""
    if "://" in host:
        return host
    parts = urlsplit(f"//{host.strip()}")
    name = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname
    port = re.search(r":(\d+)$", parts.netloc)
    name = f"[{name}]" if name and ":" in name else name
    return f"http://{name}:{port[1] if port else _OLLAMA_PORT}{parts.path}"
