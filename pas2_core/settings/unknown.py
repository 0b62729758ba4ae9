"""Warns of `PAS2_*` variables that are set and that nothing reads."""

import re
from difflib import get_close_matches

from .applications import APP_SETTINGS, APP_VARIABLE
from .endpoints import ENDPOINT_VARIABLE
from .presets import PRESETS
from .providers import ProviderSettings

#: Variables that the Dockerfile, docker-compose.yml and the examples read.
_READ_ELSEWHERE = (
    "PAS2_DATABASE_PASSWORD",
    "PAS2_EXTRAS",
    "PAS2_REDIS_MAXMEMORY",
    "PAS2_REDIS_PASSWORD",
    "PAS2_REDIS_PORT",
    "PAS2_URL",
)
#: Kubernetes sets these in every pod, for a service whose name starts with `pas2`.
_SERVICE_LINK = re.compile(r"PAS2(_\w+)?_(SERVICE_(HOST|PORT\w*)|PORT_\d+_(TCP|UDP)\w*)")
_QUOTAS = ("RPM", "TPM", "CONCURRENCY")
_GROUP_ENDINGS = {
    "PAS2_ENDPOINT_": ("URL", "KEY", *_QUOTAS),
    "PAS2_APP_": APP_SETTINGS,
}


def unknown_variables(settings: ProviderSettings) -> list[str]:
    """A warning for each unknown variable, with the nearest known name. No value is quoted."""
    known = _known_names(settings)
    warnings = []
    for name, value in sorted(settings.variables.merged.items()):
        ours = name.startswith("PAS2_") and not value.startswith("tcp://")
        patterns = (ENDPOINT_VARIABLE, APP_VARIABLE, _SERVICE_LINK)
        if ours and name not in known and not any(p.fullmatch(name) for p in patterns):
            nearest = _nearest(name, known)
            advice = f"Did you mean {nearest}?" if nearest else "docs/settings.md lists them."
            warnings.append(f"{name} is not a setting, so it is ignored. {advice}")
    return warnings


def _known_names(settings: ProviderSettings) -> list[str]:
    fields = [f"PAS2_{name.upper()}" for name in type(settings).model_fields]
    presets = [
        f"PAS2_{provider.upper()}_{setting}"
        for provider, preset in PRESETS.items()
        if preset.keys
        for setting in ("BASE_URL", *_QUOTAS)
    ]
    return [*fields, *presets, *_READ_ELSEWHERE]


def _nearest(name: str, known: list[str]) -> str | None:
    if f"{name}_MODEL" in known:
        return f"{name}_MODEL"
    candidates = [*known, *(key for preset in PRESETS.values() for key in preset.keys)]
    for group, endings in _GROUP_ENDINGS.items():
        if name.startswith(group):
            stem = name.rpartition("_")[0] if "_" in name.removeprefix(group) else name
            candidates = [f"{stem}_{ending}" for ending in endings]
    # Compare without the prefix, which would make every name look like every other.
    by_stem = {candidate.removeprefix("PAS2_"): candidate for candidate in candidates}
    close = get_close_matches(name.removeprefix("PAS2_"), by_stem, n=1)
    return by_stem[close[0]] if close else None
