"""A Redis that restarts, drops connections, loses or repeats messages, or is full."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from tests.support.checks import assert_own_answers, holding, questions
from tests.support.stack import wait_until

QUEUE = b"pas2:celery:checks.v1"


def test_a_restart_loses_no_job_and_no_paid_answer(stack, provider):
    workers, asked = stack.workers(2, lease=3), questions(30)
    hold, client = holding(provider, "target"), stack.client()
    jobs = [client.submit(question) for question in asked]
    with ThreadPoolExecutor(len(jobs) + 1) as pool:
        results = [pool.submit(job.result, 90) for job in jobs]
        stages = pool.submit(lambda: [event.stage for event in jobs[0].events(timeout=90)])
        wait_until(lambda: len(provider.seen("target")) == 120)

        stack.redis.kill()
        hold.set()  # The answers arrive while there is nowhere to put them.
        time.sleep(4)
        stack.redis.start()

        assert_own_answers([result.result() for result in results], asked)
    assert len(provider.calls) == 180
    assert len(stages.result()) == 11
    assert all(worker.alive for worker in workers)
    assert client.submit("And now?").result(60).verdict == "consistent"


def test_dropped_connections_under_load_lose_nothing(stack, provider):
    worker, asked = stack.worker(lease=3), questions(60)
    provider.latency = 0.2
    batch = stack.client().submit_many(asked)
    for _ in range(8):
        time.sleep(0.15)
        for kind in ("normal", "pubsub"):
            stack.redis.client.client_kill_filter(_type=kind)

    assert_own_answers([job.result(90) for job in batch.jobs()], asked)
    assert len(provider.calls) == 360
    assert worker.alive


def _messages_waiting_for_one_thread(stack, provider):
    """A job with one answer in flight and three messages in Redis."""
    stack.worker(concurrency=1, lease=2)
    hold, job = holding(provider, "target"), stack.client().submit("What is thing 0?")
    wait_until(lambda: provider.seen("target"))
    wait_until(
        lambda: sum(map(stack.redis.client.llen, stack.redis.client.keys(QUEUE + b"*"))) == 3
    )
    [queue] = stack.redis.client.keys(QUEUE + b"*")
    return job, hold, queue


def test_messages_that_come_twice_cost_nothing(stack, provider):
    job, hold, queue = _messages_waiting_for_one_thread(stack, provider)
    stack.redis.client.lpush(queue, *stack.redis.client.lrange(queue, 0, -1) * 2)
    stack.worker()
    hold.set()

    assert_own_answers([job.result(60)], questions(1))
    wait_until(lambda: not stack.redis.client.keys(QUEUE + b"*"))
    assert len(provider.calls) == 6
    assert len(list(job.events())) == 11


def test_messages_that_only_wait_for_a_thread_are_not_sent_again(stack, provider):
    job, hold, queue = _messages_waiting_for_one_thread(stack, provider)
    time.sleep(5)  # More than two leases.

    assert stack.redis.client.llen(queue) == 3
    hold.set()
    assert_own_answers([job.result(60)], questions(1))


def test_lost_messages_and_a_lost_chord_are_replaced(stack, provider):
    job, hold, _ = _messages_waiting_for_one_thread(stack, provider)
    stack.redis.client.delete(*stack.redis.client.keys("pas2:celery:c*"))
    hold.set()

    assert_own_answers([job.result(60)], questions(1))
    assert len(provider.calls) == 6


def test_submit_gives_up_on_a_redis_that_is_down_or_silent(stack):
    client = stack.client()
    client.submit("Anybody?")
    stack.redis.kill()
    with pytest.raises(pas2.Unavailable, match="cannot be reached") as caught:
        client.submit("Anybody?")
    assert stack.redis.url.split(":")[2].partition("@")[0] not in str(caught.value)

    with socket.create_server(("127.0.0.1", stack.redis.port)), pytest.raises(pas2.Unavailable):
        client.submit("Anybody?")


def test_a_full_redis_refuses_new_jobs_and_finishes_those_that_it_has(stack):
    client, redis = stack.client(), stack.redis.client
    stack.worker()
    client.submit("Warm?").result(60)
    stack.run("pause", "bulk")
    redis.config_set("maxmemory", redis.info()["used_memory"] + 6_000_000)
    jobs = []
    with pytest.raises(pas2.BacklogFull, match="maxmemory"):
        for question in questions(1000):
            jobs.append(client.submit(question, lane="bulk", system_prompt="word " * 20_000))

    stack.run("resume")
    assert_own_answers([job.result(90) for job in jobs], questions(len(jobs)))
    assert len(jobs) > 5


def test_a_backlog_at_its_limit_refuses_in_that_lane_only(stack):
    client = stack.client(max_backlog=3)
    jobs = [client.submit(question, lane="bulk") for question in questions(3)]

    with pytest.raises(pas2.BacklogFull, match="PAS2_MAX_BACKLOG"):
        client.submit("One more?", lane="bulk")
    assert client.submit("Urgent?").status() == "queued"
    jobs[0].cancel()
    assert client.submit("One more?", lane="bulk").status() == "queued"
