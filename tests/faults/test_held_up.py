"""No one job, and no one worker, holds up the rest."""

import sys

import pytest

from tests.support.checks import assert_own_answers, questions
from tests.support.simulator import error
from tests.support.stack import wait_until


@pytest.mark.parametrize("role", ["target", "paraphrase"])
def test_a_bulk_job_that_always_gets_a_429_ends_and_the_others_go_on(stack, provider, role):
    refused = {role, "target"}
    provider.rule = lambda call: (
        error(429) if "Huge" in call.text and call.role in refused else None
    )
    stack.worker()
    client = stack.client()
    huge = client.submit("Huge?", lane="bulk")
    wait_until(lambda: len(provider.seen(status=429)) > 3)
    batch = client.submit_many(questions(30))

    assert_own_answers([job.result(150) for job in batch.jobs()], questions(30))
    result = huge.result(150)
    assert (result.verdict, result.error.code) == ("inconclusive", "rate_limited")
    assert not client.fleet.pauses()


def test_a_worker_that_takes_no_messages_is_not_ready(stack):
    worker, client = stack.worker(), stack.client()
    [card] = client.fleet.workers()
    stop_consuming = (
        "from workers import app; "
        f"app.control.cancel_consumer('checks.v1.{card.group}', reply=True, timeout=20, limit=1)"
    )
    assert stack.spawn("-c", stop_consuming, command=[sys.executable]).wait() == 0

    wait_until(lambda: client.fleet.workers()[0].state == "stalled")
    assert "takes no messages" in worker.output
    assert stack.run("status", "--here").returncode == 1
    assert client.guard("Q?", response="A.", context="A.").cause == "no_worker"


def test_a_fresh_roomy_redis_takes_a_large_first_batch(stack):
    stack.redis.client.config_set("maxmemory", "128mb")
    assert stack.client().submit_many(questions(10_000)).counts().total == 10_000
