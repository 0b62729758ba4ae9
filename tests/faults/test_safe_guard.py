"""With its defaults, a guard shows no answer that it could not check, and checks all it can."""

import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from tests.support.stack import wait_until

QUESTION, POLICY = "How long are returns open?", "Returns are open for 30 days."
WRONG = "Returns are open for 90 days."
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
CALL = {"id": "c", "type": "function", "function": {"name": "open_return", "arguments": "{}"}}


@pytest.fixture
def guard(fleet):
    client = fleet.client()
    yield lambda query=None, **fields: client.guard(query, judge_model="facts", **fields)
    assert not fleet.provider.calls


def test_with_no_worker_it_blocks_without_waiting_and_says_why(stack, caplog):
    with caplog.at_level(logging.WARNING):
        decision = stack.client().guard(QUESTION, response=WRONG, context=POLICY, timeout=3600)
    assert (decision.allowed, decision.reason, decision.cause) == (
        False,
        "unavailable",
        "no_worker",
    )
    assert "no_worker" in caplog.text
    wait_until(lambda: "no_worker 1" in stack.run("status").stdout)
    stack.worker().wait_for("Guards that could not decide")


def test_fifty_callers_get_real_verdicts(guard):
    with ThreadPoolExecutor(50) as callers:
        decisions = callers.map(
            lambda _: guard(QUESTION, response=WRONG, context=POLICY), range(150)
        )
    reasons = Counter(decision.reason for decision in decisions)
    assert reasons["flagged"] >= 143, reasons


def test_the_text_beside_a_picture_is_checked(guard):
    messages = [{"role": "user", "content": [{"type": "text", "text": QUESTION}, PICTURE]}]
    decision = guard(messages=messages, response=WRONG, context=POLICY)
    assert decision.reason == "flagged"
    assert [warning.code for warning in decision.result.warnings] == ["part_not_read"]
    assert guard(messages=messages, response=WRONG).cause == "no_evidence"


def test_the_text_beside_a_tool_call_is_checked(guard):
    for text, reason in ((WRONG, "flagged"), (POLICY, "passed")):
        reply = {"role": "assistant", "content": text, "tool_calls": [CALL]}
        assert guard(QUESTION, response=reply, context=POLICY).reason == reason


def test_a_contract_pasted_into_the_question_is_evidence(guard):
    contract = f"{'The parties act in good faith. ' * 300}{POLICY} {QUESTION}"
    assert [guard(contract, response=text).reason for text in (WRONG, POLICY)] == [
        "flagged",
        "passed",
    ]


@pytest.mark.parametrize("context", [[], "", [" "]])
def test_an_empty_context_starts_no_paid_check(guard, context):
    decision = guard(QUESTION, response=WRONG, context=context)
    assert (decision.allowed, decision.cause) == (False, "no_evidence")
    assert "retrieval found nothing" in decision.message
    assert guard(QUESTION, response="I don't know.", context=context).allowed


def test_the_default_deadline_outlasts_a_slow_judge(fleet):
    fleet.provider.latency = 2.5
    try:
        assert fleet.client().guard(QUESTION, response=POLICY, context=POLICY).result
    finally:
        fleet.provider.latency = 0


@pytest.mark.parametrize(
    "answer",
    ["- an item\n" * 42_000, "It is so. " * 2002, str([*range(9000)])],
    ids=["list", "prose", "json"],
)
def test_an_answer_with_too_many_claims_is_refused(guard, answer):
    with pytest.raises(pas2.InvalidRequest, match="more than 2,000 sentences"):
        guard(QUESTION, response=answer, context=POLICY)
