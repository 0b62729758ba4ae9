"""For a team's own tests. It needs no Redis and no worker."""

from functools import cache
from importlib.util import find_spec
from typing import Any

from pas2_core.models import CheckResult, Claim, parse_request
from pas2_core.settings import Settings

from .installation import require_whole_install

require_whole_install("pas2.testing")

from .engine import Engine

__all__ = ["assert_grounded"]


def assert_grounded(
    response: object, *, query: str | None = None, context: object = None, **fields: Any
) -> CheckResult:
    """Raises `AssertionError` if the answer is flagged, or could not be checked.

    The judge is `judge_model`, or `PAS2_JUDGE_MODEL`, or else the best free one that is installed.
    """
    __tracebackhide__ = True
    given = {"query": query, "response": response, "context": context, **fields}
    request = parse_request({"methods": ["grounding"]} | given)
    result = _engine().check(request)
    if result.error:
        raise AssertionError(f"The answer could not be checked. {result.error.message}")
    if result.verdict == "hallucination":
        bad = [_described(claim) for claim in result.claims if claim.status != "supported"]
        raise AssertionError("\n".join([result.summary, *(bad or [result.reasoning])]))
    return result


@cache
def _engine() -> Engine:
    settings = Settings.load()
    if "judge_model" not in settings.model_fields_set:
        settings = Settings.load(judge_model="nli" if find_spec("onnxruntime") else "facts")
    return Engine(settings)


def _described(claim: Claim) -> str:
    quotes = (f"\n    {quote.name}: {quote.text}" for quote in claim.evidence)
    return f"  {claim.fault}: {claim.text}\n    {claim.explanation}{''.join(quotes)}"
