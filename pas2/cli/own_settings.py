"""Passes a command's settings on to running workers, or warns that they have no effect there."""

from collections.abc import Collection
from typing import Any

from pas2_core.jobs.profile import Limits, Profile, shared_settings
from pas2_core.settings import Settings
from pas2_core.settings.connections import connection_digests

#: Settings that need no warning: a request carries them, the command applies them itself, or they
#: do not affect its jobs.
_NOT_FOR_WORKERS = {
    *("system_prompt", "methods", *Limits.model_fields),
    *("judge_only", "allowed_models", "lease", "database_url", "webhook_allow", "webhook_secret"),
}
_FLAGS = {
    "target_model": "--target-model",
    "paraphrase_model": "--paraphrase-model",
    "judge_model": "--judge",
    "verifier_models": "--verifier",
}


def carried(settings: Settings, profile: Profile | None) -> dict[str, Any]:
    """The request fields that make the workers follow this command's settings."""
    theirs = profile.settings.get("PAS2_SYSTEM_PROMPT") if profile else None
    if "system_prompt" in settings.model_fields_set and settings.system_prompt != theirs:
        return {"system_prompt": settings.system_prompt}
    return {}


def not_followed(settings: Settings, given: Collection[str], profile: Profile) -> list[str]:
    """A warning for each of the `given` settings that the workers do not share."""
    theirs = profile.settings
    warnings, connections = [], connection_digests(settings)
    for name, value in sorted(shared_settings(settings).items()):
        field = name.removeprefix("PAS2_").lower()
        is_set = field in given or name in connections
        if not is_set or field in _NOT_FOR_WORKERS or theirs.get(name) == value:
            continue
        advice = "Restart the workers with it"
        if field in _FLAGS:
            used = ", ".join(theirs[name]) if isinstance(theirs[name], list) else theirs[name]
            advice = f"They use {used or 'none'}. Pass {_FLAGS[field]}, or restart them with it"
        warnings.append(
            f"{name} has no effect here: other workers run this command's jobs, "
            f"with their own settings. {advice}."
        )
    return warnings
