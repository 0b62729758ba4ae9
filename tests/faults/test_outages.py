"""A provider that fails for everybody must not burn a backlog."""

import json

import pytest

from tests.support.checks import assert_own_answers, questions
from tests.support.simulator import Reply, error
from tests.support.stack import wait_until

OUTAGES = {
    "server_error": ("mistral", error(503)),
    "connection": ("mistral", Reply(drop=True)),
    "bad_key": ("mistral", error(401)),
    "unknown_model": ("openai", error(404, "The model does not exist", "model_not_found")),
    "out_of_credit": ("openai", error(429, "You exceeded your quota", "insufficient_quota")),
}


@pytest.mark.parametrize("code", OUTAGES)
def test_bulk_work_pauses_and_resumes_while_interactive_checks_fail_fast(fleet, code):
    client, provider, asked = fleet.client(), fleet.provider, questions(20)
    down, reply = OUTAGES[code]
    provider.rule = lambda call: reply if call.provider == down else None
    batch = client.submit_many(asked)
    wait_until(client.fleet.pauses)
    wait_until(lambda: client.inspector.lanes()["bulk"].waiting == 20)

    assert client.submit("Now?").result(60).error.code == code
    assert batch.counts().pending == 20
    assert f"({code})" in fleet.run("status").stdout

    provider.rule = lambda call: None
    assert_own_answers([job.result(60) for job in batch.jobs()], asked)
    assert len([call for call in provider.seen(status=200) if call.question in asked]) == 120
    assert not client.fleet.pauses()


@pytest.mark.parametrize(
    "reply", [error(500), error(403), error(400, "context_length_exceeded"), Reply(content=None)]
)
def test_one_bad_question_fails_and_pauses_nothing(fleet, reply):
    client = fleet.client()
    fleet.provider.rule = lambda call: reply if call.question == "Bad?" else None
    bad, *good = client.submit_many(["Bad?", *questions(3)]).jobs()

    wait_until(lambda: client.fleet.pauses() or bad.status() == "failed", every=0.01)
    assert not client.fleet.pauses()
    assert_own_answers([job.result(60) for job in good], questions(3))


def test_a_question_that_looks_like_an_outage_does_not_loop_for_ever(fleet):
    fleet.provider.rule = lambda call: error(404) if call.question == "Bad?" else None

    assert fleet.client().submit("Bad?", lane="bulk").result(60).error.code == "unknown_model"


def test_bulk_work_for_other_providers_goes_on(fleet):
    client = fleet.client()
    fleet.provider.rule = lambda call: error(401) if call.provider == "mistral" else None
    held = client.submit_many(questions(400))
    wait_until(client.fleet.pauses)
    model = "openai:gpt-6-luna"

    other = client.submit("Elsewhere?", lane="bulk", target_model=model, paraphrase_model=model)
    assert other.result(60).verdict == "consistent"
    assert held.counts().pending == 400
    held.delete()
    fleet.provider.reset()
    wait_until(lambda: not client.fleet.pauses())


def test_a_backlog_moves_to_the_model_that_replaces_a_retired_one(stack, provider):
    provider.rule = lambda call: error(404) if call.model == "retired" else None
    old, client = stack.worker(judge_model="openai:retired"), stack.client()
    batch = client.submit_many(questions(5))
    wait_until(lambda: len(provider.seen("target")) == 20 and client.fleet.pauses())
    wait_until(lambda: client.inspector.lanes()["bulk"].waiting == 5)
    [pause] = json.loads(stack.run("status", "--json").stdout)["pauses"]
    assert "PAS2_JUDGE_MODEL" in pause["message"]

    old.popen.terminate()
    old.wait()
    stack.worker()
    assert_own_answers([job.result(60) for job in batch.jobs()], questions(5))
    assert len(provider.seen("target")) == 20
    wait_until(lambda: not client.fleet.pauses())
