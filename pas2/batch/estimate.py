"""Estimates the calls, cost and time of checks from the length of their text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pas2_core.models import CheckRequest, CheckState, Models
from pas2_core.pipeline.planner import planned_calls
from pas2_core.providers.prices import Price
from pas2_core.settings import Quota, provider_of

#: What cannot be known before the calls are made. docs/batch.md states these assumptions.
ANSWER_TOKENS = 150
VERDICT_TOKENS = 400
CALL_SECONDS = 3.0
_BYTES_A_TOKEN = 4
# The stages' own instructions, in tokens.
_PARAPHRASE_PROMPT, _TARGET_PROMPT, _JUDGE_PROMPT = 110, 25, 400
#: The quotes, key and comma around a wording in JSON.
_TOKENS_AROUND = 8


class Call(NamedTuple):
    model: str
    input_tokens: int
    output_tokens: int
    #: A check's calls of one stage run side by side.
    stage: int = 0


def calls_of(request: CheckRequest, defaults: Models) -> list[Call]:
    """The planner's calls for a check in which nothing fails, each with its tokens."""
    state = CheckState(request, defaults.chosen_by(request))
    planned = planned_calls(request, state.models)
    query = _tokens(request.query)
    wordings = request.most_paraphrases if state.compares_answers else 0
    conversation = _tokens(*(message.content for message in request.conversation))
    context = _tokens(*(passage.text for passage in request.passages))
    answers = _tokens(request.response, *(request.paraphrased_responses or ()))
    answers += ANSWER_TOKENS * sum(call.kind == "respond" for call in planned)
    questions = (query + _TOKENS_AROUND) * (1 + wordings) * (1 + len(state.models.verifiers))
    evidence = context if "grounding" in state.methods else 0
    tokens = {
        "paraphrase": (_PARAPHRASE_PROMPT + conversation, wordings * (query + _TOKENS_AROUND)),
        "respond": (_TARGET_PROMPT + conversation + context, ANSWER_TOKENS),
        "judge": (_JUDGE_PROMPT + conversation + evidence + questions + answers, VERDICT_TOKENS),
    }
    return [Call(call.model, *tokens[call.kind], call.stage) for call in planned]


def cost_of(calls: Iterable[Call], prices: Mapping[str, Price | None]) -> float | None:
    total = 0.0
    for call in calls:
        if (price := prices.get(call.model)) is None:
            return None
        total += (call.input_tokens * price[0] + call.output_tokens * price[1]) / 1e6
    return total


@dataclass
class Estimate:
    """The calls of many checks, by model."""

    calls: Counter[str] = field(default_factory=Counter)
    input_tokens: Counter[str] = field(default_factory=Counter)
    output_tokens: Counter[str] = field(default_factory=Counter)
    _longest_chain: int = 0

    def add(self, request: CheckRequest, defaults: Models) -> None:
        calls = calls_of(request, defaults)
        for call in calls:
            self.calls[call.model] += 1
            self.input_tokens[call.model] += call.input_tokens
            self.output_tokens[call.model] += call.output_tokens
        self._longest_chain = max(self._longest_chain, len({call.stage for call in calls}))

    def totals(self) -> list[Call]:
        return [Call(m, self.input_tokens[m], self.output_tokens[m]) for m in self.calls]

    def seconds(self, quotas: Mapping[str, Quota], threads: int) -> tuple[float, str]:
        """The time that the tightest limit allows, and that limit in words.

        `quotas` are by provider, and by model for those that have their own.
        """
        bounds = [
            (self._longest_chain * CALL_SECONDS, "the length of one check"),
            (self.calls.total() * CALL_SECONDS / threads, f"{threads:,} worker threads"),
        ]
        for name in dict.fromkeys([*map(provider_of, self.calls), *self.calls]):
            own = [t for t in self.totals() if name in (t.model, provider_of(t.model))]
            calls = sum(self.calls[total.model] for total in own)
            tokens = sum(total.input_tokens + total.output_tokens for total in own)
            quota = quotas.get(name, Quota())
            if name == "local":
                bounds.append((calls * CALL_SECONDS, "a local model's one call at a time"))
            if rpm := quota.rpm:
                bounds.append((60 * calls / rpm, f"{name}'s {rpm:,.0f} requests a minute"))
            if tpm := quota.tpm:
                bounds.append((60 * tokens / tpm, f"{name}'s {tpm:,.0f} tokens a minute"))
            if at_once := quota.concurrency:
                bounds.append((calls * CALL_SECONDS / at_once, f"{name}'s {at_once} at once"))
        return max(bounds)


def _tokens(*texts: str | None) -> int:
    return sum(len(text.encode()) // _BYTES_A_TOKEN + 1 for text in texts if text)
