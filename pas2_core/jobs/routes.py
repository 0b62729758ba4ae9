"""A route is the models that a request needs. Jobs with the same route share a queue."""

import json
from typing import Any

from pas2_core.models import CheckRequest, Models
from pas2_core.settings import needs_model, provider_of


def route_of(request: CheckRequest) -> str:
    """For each role: the model named, null for the workers' own, or false if none is needed."""
    roles = [
        request.target_calls > 0 and request.target_model,
        request.needs_paraphrases and request.paraphrase_model,
        request.judge_model,
        request.verifier_models,
    ]
    return json.dumps(roles, separators=(",", ":"))


def describe(route: str, defaults: Models, offered: list[str]) -> dict[str, Any]:
    """A route as admit.lua needs it, under one worker's settings."""
    target, paraphrase, judge, verifiers = json.loads(route)[:4]
    models = Models(
        target=target or defaults.target,
        paraphrase=paraphrase or defaults.paraphrase,
        judge=judge or defaults.judge,
        verifiers=list(dict.fromkeys(defaults.verifiers if verifiers is None else verifiers)),
    )
    roles = {
        "target": "" if target is False else models.target,
        "paraphrase": "" if paraphrase is False else models.paraphrase,
        "judge": models.judge if needs_model(models.judge) else "",
    }
    answerers = [models.target, *models.verifiers]
    chatting = all(map(needs_model, [*answerers, models.paraphrase]))
    return {
        **{role: provider_of(model) for role, model in roles.items()},
        "verifiers": [provider_of(model) for model in models.verifiers],
        "uses": [model for model in (*roles.values(), *models.verifiers) if model],
        "models": models.model_dump_json(),
        "answerers": " ".join(answerers),
        "allowed": chatting and set(models.every()) <= set(offered),
    }
