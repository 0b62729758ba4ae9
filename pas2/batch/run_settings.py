"""Holds how a run's rows are asked, and what the workers charge and allow for them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pas2_core.jobs.profile import Limits, Profile
from pas2_core.models import CheckRequest, Method, Models, parse_request
from pas2_core.providers.prices import Price, price_of
from pas2_core.settings import Quota, Settings, needs_model, provider_of

from .estimate import Call, calls_of, cost_of
from .items import Item

#: Keys of `RunSettings.setup`, worded as a message shows them.
REPAIR = "the flag --repair"
METHODS = "the choice of methods"


@dataclass(frozen=True, slots=True)
class RunSettings:
    """`fields` go into every request. They name each model, so workers cannot swap one midway."""

    fields: dict[str, Any]
    models: Models
    prices: Mapping[str, Price | None]
    quotas: Mapping[str, Quota]
    limits: Limits
    #: The system prompt for rows that have no system prompt or system message of their own.
    system_prompt: str | None = None
    #: Whether the workers have a `PAS2_METHODS`, which a run that began without one must not get.
    workers_set_methods: bool = False
    #: The command's `PAS2_SYSTEM_PROMPT`. As a setting, it may change between runs.
    default_system_prompt: str | None = None
    #: The workers' default models that they have no key for, as workers that only judge may lack.
    lacking_keys: frozenset[str] = frozenset()

    @classmethod
    def of(cls, asked: Mapping[str, Any], settings: Settings, profile: Profile | None) -> Self:
        """A run's settings under the workers' `profile`, or under `settings` if there is none.

        `asked` are request fields. Unless they include `methods`, the settings' are taken.
        """
        models = (profile or settings).models.chosen_by(parse_request({"query": "?", **asked}))
        workers_methods = (profile or settings).methods
        roles: dict[str, Any] = {
            "target_model": models.target,
            "paraphrase_model": models.paraphrase,
            "judge_model": models.judge,
            "verifier_models": models.verifiers,
        }
        if profile:  # Workers that only judge do not offer the models that they have no key for.
            offered = {*profile.offered_models}
            roles = {
                n: m for n, m in roles.items() if {*([m] if isinstance(m, str) else m)} <= offered
            }
        fields: dict[str, Any] = roles | {"methods": settings.methods or workers_methods, **asked}
        system_prompt = fields.pop("system_prompt", None)
        known = profile.prices if profile else {}
        prices = {m: known[m] if m in known else price_of(m, settings) for m in models.every()}
        limits = Limits.of(settings)
        if profile:
            quotas = profile.quotas | profile.model_quotas
            own_limits = limits.model_dump(include=settings.model_fields_set)
            limits = profile.limits.model_copy(update=own_limits)
        else:
            called = list(filter(needs_model, models.every()))
            own = {name: settings.endpoint(name) for name in map(provider_of, called)}
            quotas = {
                name: Quota.model_validate(quota, from_attributes=True)
                for name, quota in (own | {m: settings.quota_of(m) for m in called}).items()
            }
        given = {name: value for name, value in fields.items() if value is not None}
        lacking = {*profile.models.every()} - {*profile.offered_models} if profile else set()
        return cls(
            given,
            models,
            prices,
            quotas,
            limits,
            system_prompt,
            workers_set_methods=bool(workers_methods),
            lacking_keys=frozenset(lacking),
        )

    @property
    def setup(self) -> dict[str, Any]:
        """What must not change while an output is written. The journal stores these names."""
        request, prompt = self.blank_request, self.system_prompt
        if prompt:
            digest = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:8]
            prompt = f"{prompt[:40]!r} ({len(prompt):,} characters, digest {digest})"
        return {
            "the target model": self.models.target,
            "the paraphrase model": self.models.paraphrase,
            "the judge": self.models.judge,
            "the list of verifiers": ", ".join(self.models.verifiers),
            "the number of paraphrases": request.n_paraphrases,
            "the limit on paraphrases": request.max_paraphrases,
            METHODS: " and ".join(sorted(set(request.methods or ()))),
            "the system prompt": prompt,
            REPAIR: request.repair,
            "the list of tags": ", ".join(
                sorted(f"{k}={v}" for k, v in (request.tags or {}).items())
            ),
        }

    @property
    def blank_request(self) -> CheckRequest:
        """A request with only a question in it, which so calls every model of the run."""
        return parse_request({"query": "?", "system_prompt": self.system_prompt, **self.fields})

    @property
    def answered_request(self) -> CheckRequest:
        """A request that calls the fewest models: what is wrong with it is wrong for every row."""
        answers = {"response": "?", "paraphrased_queries": ["?"], "paraphrased_responses": ["?"]}
        return self.blank_request.model_copy(update=answers)

    def fields_of(self, item: Item) -> dict[str, Any]:
        """The row's request fields, merged with the run's."""
        fields = item.fields | self.fields
        if tags := item.fields.get("tags", {}) | self.fields.get("tags", {}):
            fields["tags"] = tags
        roles = {turn.get("role") for turn in fields.get("history") or ()}
        prompt = self.system_prompt or self.default_system_prompt
        if prompt and not roles & {"system", "developer"}:
            fields.setdefault("system_prompt", prompt)
        return fields

    def request(self, item: Item) -> CheckRequest:
        """The row's request. Raises `ValueError` with what is wrong with the row."""
        if item.problem:
            raise ValueError(item.problem)
        request = parse_request(self.fields_of(item))
        if request.methods is None and self.workers_set_methods:
            request.methods = self._default_methods(request)
        request.check_size(self.limits.max_query_chars, self.limits.max_request_bytes)
        for call in self.calls(request) if self.lacking_keys else ():
            if call.model in self.lacking_keys:
                raise ValueError(
                    f"the row needs a call to {call.model}, which the workers have no key for. "
                    "Give the row its answer, or give them the key"
                )
        return request

    def calls(self, request: CheckRequest) -> list[Call]:
        return calls_of(request, self.models)

    def cost(self, request: CheckRequest) -> float | None:
        """The request's estimated cost in US dollars, or None if a price is unknown."""
        return cost_of(self.calls(request), self.prices)

    def _default_methods(self, request: CheckRequest) -> list[Method]:
        application = provider_of(self.models.target) in ("app", "python")
        evidence = request.has_evidence or (application and request.response is None)
        return ["consistency", "grounding"] if evidence else ["consistency"]
