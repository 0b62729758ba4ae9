"""How a run's rows are asked, and what the workers charge and allow for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pas2_core.jobs.fleet import Limits, Profile, Quota
from pas2_core.models import CheckRequest, Models, parse_request
from pas2_core.providers.prices import Price, price_of
from pas2_core.settings import Settings, needs_model, provider_of

from .estimate import calls_of, cost_of
from .items import Item


@dataclass(frozen=True, slots=True)
class Terms:
    """`fields` go into every request. They name each model, so workers cannot swap one midway."""

    fields: dict[str, Any]
    models: Models
    prices: Mapping[str, Price | None]
    quotas: Mapping[str, Quota]
    limits: Limits

    @classmethod
    def of(cls, asked: Mapping[str, Any], settings: Settings, profile: Profile | None) -> Self:
        """Without the workers' `profile`, those of a worker with these settings."""
        models = (profile or settings).models.chosen_by(parse_request({"query": "?", **asked}))
        fields = dict(asked) | {
            "target_model": models.target,
            "paraphrase_model": models.paraphrase,
            "judge_model": models.judge,
            "verifier_models": models.verifiers,
        }
        known = profile.prices if profile else {}
        prices = {m: known[m] if m in known else price_of(m, settings) for m in models.every()}
        if profile:
            own = Limits.of(settings).model_dump(include=settings.model_fields_set)
            return cls(
                fields, models, prices, profile.quotas, profile.limits.model_copy(update=own)
            )
        quotas = {
            name: Quota.model_validate(settings.endpoint(name), from_attributes=True)
            for name in map(provider_of, filter(needs_model, models.every()))
        }
        return cls(fields, models, prices, quotas, Limits.of(settings))

    @property
    def setup(self) -> dict[str, Any]:
        """What must not change while an output is written. The journal stores these names."""
        return {
            "the target model": self.models.target,
            "the paraphrase model": self.models.paraphrase,
            "the judge": self.models.judge,
            "the list of verifiers": ", ".join(self.models.verifiers),
            "the number of paraphrases": self.probe.n_paraphrases,
        }

    @property
    def probe(self) -> CheckRequest:
        """A request with nothing of a row in it: what is wrong with it is wrong for every row."""
        return parse_request({"query": "?", **self.fields})

    def request(self, item: Item) -> CheckRequest:
        """Raises `ValueError` with what is wrong with the row."""
        if item.problem:
            raise ValueError(item.problem)
        request = parse_request(self.fields | item.fields)
        request.check_size(self.limits.max_query_chars, self.limits.max_request_bytes)
        return request

    def cost(self, request: CheckRequest) -> float | None:
        """An estimate, in US dollars."""
        return cost_of(calls_of(request, self.models), self.prices)
