"""What a request may name and call, and how large it may be. The workers check again."""

from collections.abc import Iterator, Sequence

from pas2_core.errors import InvalidRequest
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.projects import ProjectLimits
from pas2_core.jobs.webhooks import is_allowed
from pas2_core.models import CheckRequest, Models
from pas2_core.pipeline.planner import planned_calls
from pas2_core.settings import Settings, needs_model, provider_of


class Permissions:
    """As they are now, for one request or one batch.

    Until a worker has said what it allows, this process's own settings decide.
    """

    def __init__(self, fleet: Fleet, settings: Settings, project: ProjectLimits) -> None:
        self._fleet = fleet
        self._settings = settings
        self._project = project
        self._profile, self._limits = fleet.profile(), fleet.limits()

    def check(self, request: CheckRequest) -> None:
        """Raise `InvalidRequest` for what the workers would not accept."""
        request.check_size(self._limits.max_query_chars, self._limits.max_request_bytes)
        try:
            self._check(request)
        except InvalidRequest:
            # The workers may have just been given new settings.
            self._profile = self._fleet.profile(max_age=0)
            self._check(request)

    def _check(self, request: CheckRequest) -> None:
        rules = self._profile or self._settings
        url = request.callback_url
        if url is not None and not is_allowed(url, rules.webhook_allow):
            raise self._refusal(
                "callback_url", "is not under any of the workers' PAS2_WEBHOOK_ALLOW"
            )
        for field, models in request.named_models.items():
            if models:
                self._check_named(field, models, rules.models, rules.offered_models)
        if self._project.models is not None:
            self._check_project(request, self._project.models)
        if self._project.daily_budget is not None:
            self._check_prices(request)
        # Workers that only judge may lack the keys of their own other models.
        if self._profile and not set(rules.models.every()) <= set(rules.offered_models):
            self._check_keys(request, rules.offered_models)

    def _check_named(
        self, field: str, named: list[str], defaults: Models, offered: list[str]
    ) -> None:
        own = _by_field(defaults)[field]
        if any(_is_function(model) and model not in own for model in named):
            raise InvalidRequest(
                f"{field}: a request cannot name a Python function. Only the workers' own "
                "PAS2_TARGET_MODEL, or a command's --target-model, can.",
                field,
            )
        allowed = [
            model
            for model in offered
            if (field == "judge_model" or needs_model(model)) and not _is_function(model)
        ]
        if not set(named) <= {*allowed, *own}:
            raise self._refusal(
                field,
                f"the workers offer only {', '.join(dict.fromkeys([*allowed, *own]))}. "
                "Add the model to their PAS2_ALLOWED_MODELS",
            )

    def _check_project(self, request: CheckRequest, allowed: Sequence[str]) -> None:
        for field, model in self._used_models(request):
            if model not in allowed and model != "facts":
                raise InvalidRequest(
                    f"{field}: this check would use {model}, and its project may use only "
                    f"{', '.join(allowed)}. Name one of those, or see `pas2 projects set`.",
                    field,
                )

    def _check_prices(self, request: CheckRequest) -> None:
        for field, model in self._used_models(request):
            # Until a worker has run, no price is known, and nothing is spent.
            if self._profile and needs_model(model) and not self._profile.prices.get(model):
                raise self._refusal(
                    field,
                    f"{model} has no known price, so its project's budget could not count it. "
                    "Add it to the workers' PAS2_PRICES",
                )

    def _check_keys(self, request: CheckRequest, offered: list[str]) -> None:
        for field, model in self._used_models(request):
            if model not in offered:
                raise InvalidRequest(
                    f"{field}: the workers have no key for {model}. Give a `response` and its "
                    "`context` with the method grounding, or give the workers that key.",
                    field,
                )

    def _used_models(self, request: CheckRequest) -> Iterator[tuple[str, str]]:
        """Each model that the check would use, named or not, after the field that chooses it."""
        rules = self._profile or self._settings
        models = rules.models.chosen_by(request)
        for call in planned_calls(request, models, rules.methods):
            if call.kind == "paraphrase":
                yield "paraphrase_model", call.model
            elif call.kind == "respond":
                yield (
                    "target_model" if call.model == models.target else "verifier_models",
                    call.model,
                )
        yield "judge_model", models.judge

    def _refusal(self, field: str, problem: str) -> InvalidRequest:
        early = "" if self._profile else " No worker has run yet, so this process's settings count."
        return InvalidRequest(f"{field}: {problem}.{early}", field)


def _is_function(model: str) -> bool:
    return provider_of(model.strip()) == "python"


def _by_field(models: Models) -> dict[str, list[str]]:
    return {
        "target_model": [models.target],
        "paraphrase_model": [models.paraphrase],
        "judge_model": [models.judge],
        "verifier_models": models.verifiers,
    }
