"""Runs one check of the `PAS2` class through the methods that a user overrides.

Those methods deal in bare strings. When an override calls the class's own method, that still needs
the check's context and history, and the result still needs its usage and its outcome. Both pass
through the `Check` that is under way.
"""

import inspect
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import ValidationError

from pas2.engine import Engine, in_parallel
from pas2_core.detection.claims import is_refusal
from pas2_core.errors import first_problem
from pas2_core.models import (
    Answer,
    CheckResult,
    CheckState,
    Collected,
    HallucinationJudgment,
    Meter,
    Notice,
    Paraphrased,
    Prompt,
    Reply,
    Slot,
    parse_request,
)
from pas2_core.pipeline.paraphrase import paraphrase
from pas2_core.pipeline.respond import respond

from .original_forms import ERROR_PREFIX, FAILED_SUMMARY, answer_of, judgment_of, text_of

log = logging.getLogger(__name__)

OVERRIDABLE = (
    "generate_paraphrases",
    "get_responses",
    "_get_single_response",
    "judge_hallucination",
)


class OwnSteps:
    """What the `PAS2` class's own methods do, within a check or alone. `state` gets the usage."""

    def __init__(self, engine: Engine, state: CheckState) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self.state = state
        #: What the steps last made, with the details that the class's methods do not return.
        self.paraphrased: Paraphrased | None = None
        self.answers: list[Answer] = []
        self.warnings: list[Notice] = []
        self.result: CheckResult | None = None
        #: Why the last judgment failed, even one of answers that an override had changed.
        self.error: Notice | None = None

    def paraphrases(self, query: str, count: int) -> list[str]:
        history = self.state.request.history
        request = parse_request({"query": query, "n_paraphrases": count, "history": history})
        self.paraphrased = paraphrase(request, self.state.models.paraphrase, self._chat)
        log.info("Paraphrasing took %.2f s", self.paraphrased.seconds)
        return self.paraphrased.paraphrases

    def answer(self, query: str) -> str:
        request = self.state.request.model_copy(update={"query": query})
        slot = Slot(query, self.state.models.target, None)
        collected = respond(request, slot, self._chat, self._engine.settings)
        self.answers.append(collected.answer)
        self.warnings.extend(collected.warnings)
        return text_of(collected.answer)

    def judgment(self, queries: list[str], texts: list[str | None]) -> HallucinationJudgment:
        state = self.state
        if (queries, texts) != _wordings_and_texts(state):
            state = self._with_answers(queries, texts)
        try:
            result = self._engine.judges.judge(state, self._chat)
        except Exception as error:
            result = crashed(state, error)
        log.info("Judging took %.2f s: %s", result.timings.judge, result.verdict)
        self.result, self.error = result if state is self.state else None, result.error
        return judgment_of(result)

    def _with_answers(self, queries: list[str], texts: list[str | None]) -> CheckState:
        """The check's evidence and methods, with other wordings and answers."""
        kept = ("context", "history", "system_prompt", "tool_turns", "methods")
        fields = {name: getattr(self.state.request, name) for name in kept}
        answers = list(map(answer_of, queries, texts))
        answers[0].context = self.state.answers()[0].context
        return CheckState(
            parse_request({"query": queries[0], **fields}),
            self.state.models.model_copy(update={"verifiers": []}),
            Paraphrased(paraphrases=queries[1:]),
            {slot: Collected(answer=answer) for slot, answer in enumerate(answers)},
            self.state.default_methods,
        )

    def _chat(self, model: str, prompt: Prompt) -> Reply:
        meter = Meter(self._engine.chat)
        try:
            return meter(model, prompt)
        finally:
            with self._lock:
                self.state.unused += meter.usage


class Check:
    """The engine's steps. Each goes through the detector's method if that is `overridden`."""

    def __init__(
        self, detector: Any, overridden: Collection[str], engine: Engine, state: CheckState
    ) -> None:
        self.detector = detector
        self.own = OwnSteps(engine, state)
        self._overridden = overridden
        self._engine = engine
        #: The wordings that an overridden `get_responses` is working on.
        self.asking: Sequence[str] = ()
        #: The conflicting facts from an overridden judge, which may have any keys.
        self.conflicting_facts: list[dict[str, Any]] | None = None

    def paraphrase(self, state: CheckState) -> Paraphrased:
        request, started = state.request, time.monotonic()
        if "generate_paraphrases" not in self._overridden or not request.needs_paraphrases:
            return self._engine.paraphrase(state)
        wordings = self.detector.generate_paraphrases(request.query, request.most_paraphrases)
        if not isinstance(wordings, list | tuple) or not all(isinstance(w, str) for w in wordings):
            raise TypeError("generate_paraphrases must return the query and its paraphrases")
        paraphrases = list(wordings[1:] if request.query in wordings[:1] else wordings)
        spare = len(paraphrases) - request.n_paraphrases if request.max_paraphrases else 0
        own = self.own.paraphrased
        return Paraphrased(
            paraphrases=paraphrases,
            spare=max(spare, 0),
            warnings=own.warnings if own else [],
            seconds=time.monotonic() - started,
        )

    def collect(self, state: CheckState, slots: dict[int, Slot]) -> Iterator[tuple[int, Collected]]:
        if not {"get_responses", "_get_single_response"}.intersection(self._overridden):
            yield from self._engine.collect(state, slots)
            return
        asked = {n: slot.query for n, slot in slots.items() if slot.model == state.models.target}
        started = time.monotonic()
        for number, text in self._texts(asked) if asked else ():
            answer, seconds = self._answer(asked[number], text), time.monotonic() - started
            yield number, Collected(answer=answer, warnings=self.own.warnings, seconds=seconds)
        yield from self._engine.collect(state, {n: slots[n] for n in slots if n not in asked})

    def _texts(self, asked: dict[int, str]) -> Iterator[tuple[int, object]]:
        if "get_responses" not in self._overridden:
            return single_responses(self.detector, asked)
        self.asking = list(asked.values())
        try:
            texts = self.detector.get_responses(list(self.asking))
        finally:
            self.asking = ()
        if not isinstance(texts, list | tuple) or len(texts) != len(asked):
            raise TypeError(f"get_responses must return a list of {len(asked)}: one for each query")
        return zip(asked, texts, strict=True)

    def _answer(self, query: str, text: object) -> Answer:
        """An override's text as an `Answer`, with the details of the own answer that it came
        from."""
        related = (own for own in self.own.answers if own.query == query or text_of(own) == text)
        own = max(related, key=lambda a: (a.query == query, text_of(a) == text), default=None)
        if own and text_of(own) == text:
            return own.model_copy(update={"query": query})
        answer = answer_of(query, text)
        if answer.text:
            answer.outcome = "refused" if is_refusal(answer.text, query) else "ok"
            answer.model, answer.context = (own.model, own.context) if own else (None, [])
        return answer

    def judge(self, state: CheckState) -> CheckResult:
        if "judge_hallucination" not in self._overridden or not _can_be_judged(state):
            return self._engine.judge(state)
        started, (queries, texts) = time.monotonic(), _wordings_and_texts(state)
        returned = _call(
            self.detector.judge_hallucination,
            original_query=queries[0],
            original_response=texts[0],
            paraphrased_queries=queries[1:],
            paraphrased_responses=texts[1:],
        )
        judgment = _as_judgment(returned)
        result = self.own.result or state.unjudged()
        if self.own.result is None or judgment != judgment_of(result):
            self._overrule(result, judgment)
        result.usage, timings = state.unjudged().usage, result.timings
        timings.judge = time.monotonic() - started
        timings.total = timings.paraphrase + timings.respond + timings.judge
        return result

    def _overrule(self, result: CheckResult, judgment: HallucinationJudgment) -> None:
        """Put an override's judgment into `result`. A failure that it passes on stays a failure."""
        detected = judgment.hallucination_detected
        # A failed judgment has no confidence. An override that then judges for itself has some.
        passed_on = self.own.error is not None and not judgment.confidence_score
        if not detected and (passed_on or judgment.summary.startswith(FAILED_SUMMARY)):
            result.error = self.own.error or Notice(code="judge_failed", message=judgment.reasoning)
            result.verdict = "inconclusive"
            result.hallucination_detected = result.hallucination_score = None
            return
        if result.verdict == "inconclusive" or detected != bool(result.hallucination_detected):
            result.verdict = "hallucination" if detected else "consistent"
            result.hallucination_detected, result.error = detected, None
            # As for a chat judge: the verdict picks the side of 0.5, and confidence how far.
            distance = judgment.confidence_score / 2
            result.hallucination_score = 0.5 + distance if detected else 0.5 - distance
            result.judge, result.screened, result.claims = "judge_hallucination", False, []
        result.confidence_score = judgment.confidence_score
        result.reasoning, result.summary = judgment.reasoning, judgment.summary
        self.conflicting_facts = judgment.conflicting_facts


def single_responses(detector: Any, queries: dict[int, str]) -> Iterator[tuple[int, str]]:
    """Each query's number and its answer, as they arrive. One that raises fails alone."""

    def ask(number: int) -> Any:
        try:
            return detector._get_single_response(queries[number], number)
        except Exception as error:
            log.warning("An answer was lost: %s", type(error).__name__, exc_info=True)
            return f"{ERROR_PREFIX} {type(error).__name__}: {error}"

    return in_parallel({number: partial(ask, number) for number in queries})


def crashed(state: CheckState, error: Exception) -> CheckResult:
    log.error("The check failed.", exc_info=error)
    return state.unjudged(Notice(code="internal_error", message=f"{type(error).__name__}: {error}"))


def _as_judgment(returned: object) -> HallucinationJudgment:
    try:
        return HallucinationJudgment.model_validate(returned, from_attributes=True)
    except ValidationError as error:
        problem = ": ".join(filter(None, first_problem(error)))
        raise TypeError(f"judge_hallucination returned no valid judgment ({problem})") from None


def _wordings_and_texts(state: CheckState) -> tuple[list[str], list[str | None]]:
    """The wordings and the target's answers to them, with the original first."""
    answers = state.answers()[: 1 + len(state.paraphrases)]
    return [answer.query for answer in answers], [text_of(answer) for answer in answers]


def _can_be_judged(state: CheckState) -> bool:
    """Whether there is an answer, and something to check it against. If not, no judge is called."""
    original, *others = state.answers()
    compared = "grounding" in state.methods or any(other.text for other in others)
    return bool(original.text) and original.outcome != "tool_call" and compared


def _call(method: Callable[..., Any], **arguments: Any) -> Any:
    """Call `method` by keyword, or by position if an override has renamed its parameters."""
    try:
        inspect.signature(method).bind(**arguments)
    except (TypeError, ValueError):
        return method(*arguments.values())
    return method(**arguments)
