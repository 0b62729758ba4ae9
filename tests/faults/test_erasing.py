"""Cancelling, deleting and expiry."""

import re

import pytest

import pas2
from tests.support.checks import holding, questions
from tests.support.simulator import error
from tests.support.stack import wait_until


def _idle(client):
    wait_until(lambda: any(worker.busy for worker in client.fleet.workers()) is False)


@pytest.mark.parametrize(("role", "calls"), [("paraphrase", 1), ("target", 5)])
def test_cancel_stops_further_calls(fleet, role, calls):
    client, hold = fleet.client(), holding(fleet.provider, role)
    job = client.submit("Who wrote Emma?")
    wait_until(lambda: len(fleet.provider.calls) == calls)

    assert job.cancel() is True
    hold.set()
    client.submit("Later?").result(60)

    assert len(fleet.provider.seen(question="Who wrote Emma?")) == calls
    assert (job.status(), list(job.events())[-1].stage) == ("cancelled", "cancelled")
    assert job.cancel() is False
    with pytest.raises(pas2.JobCancelled):
        job.result()


def test_cancel_stops_a_call_that_is_being_retried(fleet):
    client, provider = fleet.client(), fleet.provider
    provider.rule = lambda call: error(429, retry_after="1")
    job = client.submit("Who wrote Emma?")
    wait_until(lambda: any(worker.busy for worker in client.fleet.workers()))

    job.cancel()
    made = len(provider.calls)
    _idle(client)
    assert len(provider.calls) <= made + 1  # One may have been on its way.


@pytest.mark.parametrize("role", ["paraphrase", "target", "judge", "nobody"])
def test_delete_erases_the_text_and_no_task_writes_it_back(fleet, role):
    client, hold = fleet.client(), holding(fleet.provider, role)
    job = client.submit("Who is Zebediah?", metadata={"name": "Zebediah"}, idempotency_key=role)
    wait_until(lambda: fleet.provider.seen(role) or job.status() == "succeeded")
    assert "Zebediah" in fleet.redis.dump()

    job.delete()
    hold.set()
    client.submit("Later?").result(60)
    _idle(client)

    assert "Zebediah" not in fleet.redis.dump()
    with pytest.raises(pas2.JobNotFound):
        job.status()


def test_every_key_expires_or_is_bounded(stack, provider):
    stack.worker(retention=3, mistral_rpm=60_000, openai_concurrency=4)
    client, redis = stack.client(), stack.redis.client
    provider.rule = lambda call: error(400) if call.question == "Bad?" else None
    batch = client.submit_many([*questions(3), "Bad?"], idempotency_key="batch")
    job, cancelled = client.submit("One?", idempotency_key="one"), client.submit("Two?")
    cancelled.cancel()
    job.result(60)
    assert len(list(batch.results(60))) == 4

    def lasting():
        return [key for key in redis.scan_iter() if redis.ttl(key) == -1]

    # Only kombu's few routing tables stay.
    wait_until(lambda: all(re.match(rb"pas2:celery:_kombu\.binding", key) for key in lasting()))
    assert len(lasting()) <= 6
    wait_until(lambda: not any(redis.keys(f"pas2:{kind}:*") for kind in ("job", "batch", "key")))
    with pytest.raises(pas2.JobNotFound):
        job.result()
