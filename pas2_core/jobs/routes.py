"""A job's route: the models and steps that it needs. Jobs with the same route share a queue."""

import json
from typing import Any, Literal, NamedTuple, Self

from pas2_core.models import FORMAT_VERSION, CheckRequest, Lane

#: A model's name, None for the workers' own, or False if the job needs none in that role.
Choice = str | Literal[False] | None

_STEERING_FIELDS = {"methods", "max_paraphrases", "response_outcome"}


class Route(NamedTuple):
    target: Choice
    paraphraser: Choice
    judge: str | None
    verifiers: list[str] | None
    #: The request's other fields that change its steps. If there are any, `has_response` too.
    steering: dict[str, Any]

    @classmethod
    def of(cls, request: CheckRequest) -> Self:
        steering = request.model_dump(include=_STEERING_FIELDS, exclude_none=True)
        return cls(
            _answers_to_ask(request) > 0 and request.target_model,
            request.needs_paraphrases and request.paraphrase_model,
            request.judge_model,
            request.verifier_models,
            steering and steering | {"has_response": request.response is not None},
        )

    @classmethod
    def read(cls, stored: str) -> Self:
        fields = json.loads(stored)
        return cls._make([*fields, {}][: len(cls._fields)])

    def stored(self) -> str:
        """The route as a JSON list, which is the last part of a queue's name."""
        return json.dumps(self if self.steering else self[:-1], separators=(",", ":"))

    def stand_in(self, asks: int, wordings: int) -> CheckRequest:
        """A request with no text that takes the same steps. The counts are a `JobRecord`'s."""
        texts, supplies_wordings = ["?"] * (count := wordings - 1), self.paraphraser is False
        # With one paraphrase given and one answer to ask for, either could be the missing one.
        ambiguous = count == 1 and supplies_wordings
        guess = asks == 0 or (asks == count and not ambiguous)
        has_response = self.steering.get("has_response", guess)
        return CheckRequest.model_construct(
            query="?",
            n_paraphrases=count,
            response="?" if has_response else None,
            paraphrased_queries=texts if supplies_wordings else None,
            paraphrased_responses=[*texts] if asks == (not has_response) else None,
            target_model=self.target or None,
            paraphrase_model=self.paraphraser or None,
            judge_model=self.judge,
            verifier_models=self.verifiers,
            **{name: self.steering[name] for name in self.steering.keys() & _STEERING_FIELDS},
        )


def queue_fields(request: CheckRequest, lane: Lane, project: str | None = None) -> dict[str, str]:
    """The fields of a new record that say where it waits, and what admission must set aside."""
    marks = "" if project in (None, "default") else f"@{project}"
    return {
        "version": str(FORMAT_VERSION),
        "lane": lane,
        "queue": f"{FORMAT_VERSION}|{lane}|{marks}|{Route.of(request).stored()}",
        "asks": str(_answers_to_ask(request)),
        "wordings": str(request.paraphrase_count + 1),
    }


def _answers_to_ask(request: CheckRequest) -> int:
    others = 0 if request.paraphrased_responses else request.paraphrase_count
    return others + (request.response is None)
