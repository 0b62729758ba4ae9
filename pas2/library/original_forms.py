"""Converts answers and results to and from the original library's strings, judgments and dicts."""

from typing import Any

from pas2_core.models import Answer, CheckResult, HallucinationJudgment, Notice

FAILED_SUMMARY = "Analysis failed due to API error."
ERROR_PREFIX = "Error:"


def text_of(answer: Answer) -> str:
    if answer.text is not None:
        return answer.text
    return f"{ERROR_PREFIX} {answer.error.message if answer.error else 'no answer came.'}"


def answer_of(query: str, text: object) -> Answer:
    """Anything but text, and text that starts with `Error:`, is a lost answer."""
    if isinstance(text, str) and text.strip() and not text.startswith(ERROR_PREFIX):
        return Answer(query=query, text=text, outcome="supplied")
    if isinstance(text, str | None):
        cause = (text or "").removeprefix(ERROR_PREFIX).strip() or "The answer is empty."
    else:
        cause = f"The answer is a {type(text).__name__}, not text."
    return Answer(query=query, outcome="failed", error=Notice(code="not_supplied", message=cause))


def as_dict(result: CheckResult) -> dict[str, Any]:
    """The result with the original's `False` and `Error:` strings in place of nulls."""
    texts = [text_of(answer) for answer in result.answers]
    fields = result.model_dump() | {
        "hallucination_detected": bool(result.hallucination_detected),
        "original_response": texts[0],
        "paraphrased_responses": texts[1 : 1 + len(result.paraphrased_queries)],
    }
    if result.error:
        fields |= {"summary": FAILED_SUMMARY, "reasoning": result.error.message}
    return fields


def judgment_of(result: CheckResult) -> HallucinationJudgment:
    return HallucinationJudgment.model_validate(as_dict(result))
