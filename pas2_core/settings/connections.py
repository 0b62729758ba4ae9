"""Digests the addresses and quotas of a process's models, so that processes can compare them."""

import re
from hashlib import sha256

from .applications import APP_VARIABLE
from .endpoints import ENDPOINT_VARIABLE
from .presets import PRESETS
from .providers import ProviderSettings, provider_of

_PRESET_VARIABLE = re.compile(rf"PAS2_({'|'.join(PRESETS).upper()})_(BASE_URL|RPM|TPM|CONCURRENCY)")
_SECRET_ENDINGS = ("_KEY", "_HEADERS")
#: The parts of a URL that may hold a secret: its login and its query.
_PRIVATE_IN_URL = re.compile(r"(?<=//)[^/]*@|\?.*")


def connection_digests(settings: ProviderSettings) -> dict[str, str]:
    """A digest of each variable that is set for an address, a quota or an application's form.

    Keys and headers are left out, and so are the variables that have a field of their own, but
    for addresses.
    """
    used = (PRESETS[name] for name in map(provider_of, settings.named_models) if name in PRESETS)
    of_sdks = {name for preset in used for name in preset.urls}
    patterns = (APP_VARIABLE, ENDPOINT_VARIABLE, _PRESET_VARIABLE)
    digests = {}
    for name, value in settings.variables.merged.items():
        is_url = name in of_sdks or name.endswith("_URL")
        has_field = name.removeprefix("PAS2_").lower() in type(settings).model_fields
        if name.endswith(_SECRET_ENDINGS) or (has_field and not is_url):
            continue
        if name in of_sdks or any(pattern.fullmatch(name) for pattern in patterns):
            public = _PRIVATE_IN_URL.sub("", value).strip("/ ") if is_url else value.strip()
            digests[name] = sha256(public.encode(errors="replace")).hexdigest()[:12]
    return digests
