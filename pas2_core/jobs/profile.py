"""A worker's profile: the settings that it shows to the fleet and producers, with no secret."""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any, Self

from pydantic import BaseModel

from pas2_core.models import Method, Models
from pas2_core.settings import Quota, Settings, needs_model, provider_of
from pas2_core.settings.connections import connection_digests
from pas2_core.settings.judge_registry import folder_versions

#: Settings that change what a check asks or how it is judged. One job must meet one set of them.
_OF_A_GROUP = {
    *("target_model", "paraphrase_model", "judge_model", "verifier_models", "allowed_models"),
    *("methods", "judge_only", "system_prompt", "screen", "calibration"),
    *("target_temperature", "target_max_tokens", "target_extra_body"),
}
#: Settings that all workers should agree on, whatever their group. None can hold a secret.
_OF_A_FLEET = {
    *("prices", "quotas", "call_timeout", "call_deadline", "call_attempts", "throttle_patience"),
    *("job_deadline", "lease", "retention", "max_backlog", "max_query_chars", "max_request_bytes"),
    *(f"{p}_{limit}" for p in ("mistral", "openai") for limit in Quota.model_fields),
    *("retry_backoff", "webhook_allow"),
}


class Limits(BaseModel):
    """The settings that producers apply. They take the workers', unless they set their own."""

    max_backlog: int
    max_query_chars: int
    max_request_bytes: int
    retention: float

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls.model_validate(settings, from_attributes=True)


class Profile(BaseModel, protected_namespaces=()):
    models: Models
    offered_models: list[str]
    limits: Limits
    methods: list[Method] | None = None
    screen: str | None = None
    prices: dict[str, tuple[float, float] | None] = {}
    #: Quotas by provider, and by model for the models that have one of their own.
    quotas: dict[str, Quota] = {}
    model_quotas: dict[str, Quota] = {}
    webhook_allow: list[str] = []
    #: The settings that workers should agree on, from `shared_settings`.
    settings: dict[str, Any] = {}
    #: A digest shared by workers that would run a job alike. They share a Celery queue, and the
    #: group that admits a job runs all of its steps.
    group: str = ""

    @classmethod
    def of(cls, settings: Settings, prices: dict[str, tuple[float, float] | None]) -> Self:
        called = list(filter(needs_model, settings.offered_models))
        return cls(
            models=settings.models,
            offered_models=settings.offered_models,
            limits=Limits.of(settings),
            methods=settings.methods,
            screen=settings.screen,
            prices=prices,
            quotas={
                provider: Quota.model_validate(settings.endpoint(provider), from_attributes=True)
                for provider in map(provider_of, called)
            },
            model_quotas={m: quota for m in called if (quota := settings.quota_of(m)) != Quota()},
            webhook_allow=settings.webhook_allow,
            settings=shared_settings(settings),
            group=group_of(settings),
        )

    @property
    def digest(self) -> str:
        return _digest(self.model_dump(mode="json"))

    def with_offers_of(self, others: Sequence["Profile"]) -> Self:
        """What producers may ask of a fleet: whatever one of its workers can do."""
        merged = self.model_copy(deep=True)
        for other in others:
            merged.offered_models = list(
                dict.fromkeys(merged.offered_models + other.offered_models)
            )
            merged.webhook_allow = list(dict.fromkeys(merged.webhook_allow + other.webhook_allow))
            merged.prices = other.prices | merged.prices
            merged.quotas = other.quotas | merged.quotas
            merged.model_quotas = other.model_quotas | merged.model_quotas
        return merged


def group_of(settings: Settings) -> str:
    return _digest([settings.model_dump(mode="json", include=_OF_A_GROUP), settings.offered_models])


def shared_settings(settings: Settings) -> dict[str, Any]:
    """The settings that workers should agree on, as JSON values by the name of their variable."""
    values = settings.model_dump(mode="json", include=_OF_A_GROUP | _OF_A_FLEET)
    named = {f"PAS2_{name.upper()}": value for name, value in values.items()}
    named |= connection_digests(settings)
    versions = folder_versions([*settings.offered_models, settings.screen or ""])
    named |= {f"the model in {judge}": version for judge, version in versions.items()}
    # These two variables hold secrets, so the profile says only whether they are set.
    return named | {
        f"PAS2_{name.upper()}": "(set)" if getattr(settings, name) else None
        for name in ("database_url", "webhook_secret")
    }


def differing_settings(profiles: Iterable[Profile]) -> list[str]:
    """The variables on which these workers disagree."""
    each = [profile.settings for profile in profiles]
    names = {name for settings in each for name in settings}
    return sorted(n for n in names if any(one.get(n) != each[0].get(n) for one in each))


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
