"""How a guard's decision follows from a result or a failure."""

import pytest

import pas2
from pas2.client.decisions import GuardPolicy


def result(verdict, score=None):
    return pas2.CheckResult(verdict=verdict, hallucination_score=score, original_query="q")


@pytest.mark.parametrize(
    ("verdict", "score", "threshold", "reason"),
    [
        ("consistent", 0.3, None, "passed"),
        ("hallucination", 0.6, None, "flagged"),
        ("consistent", 0.3, 0.2, "flagged"),
        ("consistent", 0.3, 0, "flagged"),
        ("hallucination", 0.6, 0.9, "passed"),
        ("hallucination", 1.0, 1, "passed"),
        ("hallucination", None, 0.9, "flagged"),
        ("refused", None, None, "refused"),
        ("refused", 0.5, 0.1, "refused"),
    ],
)
@pytest.mark.parametrize("on_failure", ["allow", "block"])
def test_a_verdict_decides_whatever_a_failure_means(verdict, score, threshold, reason, on_failure):
    policy = GuardPolicy(threshold=threshold, on_failure=on_failure)
    decision = policy.from_result(result(verdict, score))

    assert (decision.reason, decision.allowed) == (reason, reason != "flagged")
    assert bool(decision) is decision.allowed


@pytest.mark.parametrize("on_failure", ["allow", "block"])
def test_the_caller_chooses_what_a_failure_means(on_failure):
    policy = GuardPolicy(on_failure=on_failure, threshold=1)
    errors = (TimeoutError(), pas2.Unavailable(), pas2.BacklogFull(), pas2.JobCancelled())
    decisions = [*map(policy.from_error, errors), policy.from_result(result("inconclusive", 0.0))]

    assert [decision.reason for decision in decisions] == [
        *("timeout", "unavailable", "unavailable", "inconclusive", "inconclusive")
    ]
    assert {decision.allowed for decision in decisions} == {on_failure == "allow"}


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"response": None}, "response"),
        ({"response": " "}, "response"),
        ({"timeout": 0}, "timeout"),
        ({"timeout": float("nan")}, "timeout"),
        ({"on_failure": "deny"}, "on_failure"),
        ({"threshold": 50}, "threshold"),
        ({"threshold": float("nan")}, "threshold"),
        ({"contexts": ["a"]}, "contexts"),
    ],
)
def test_bad_input_raises_even_with_no_redis(tmp_path, arguments, field):
    client = pas2.Client(f"unix://{tmp_path}/none.sock")

    with pytest.raises(pas2.InvalidRequest, match=field) as raised:
        client.guard("q", **{"response": "r", **arguments})
    assert raised.value.field == field
