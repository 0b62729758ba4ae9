"""Steps that meet a retry, a death, an outage, or a worker of the first release."""

import json
import time

from pas2_core.jobs.store import JobStore
from pas2_core.jobs.webhooks import Outbox
from pas2_core.models import JUDGE, Notice, Step, Usage

from .test_steps import Worker

HOOK = "https://receiver.example/hook"
JUDGE_AT_ONCE = {"response": "So.", "context": "So.", "methods": ["grounding"]}


def now(redis):
    seconds, microseconds = redis.time()
    return seconds * 1000 + microseconds // 1000


def test_a_verdict_from_before_a_retry_does_not_end_the_new_run(client, link):
    worker, job = Worker(link), client.submit("Why?", **JUDGE_AT_ONCE)
    worker.admit()
    earlier = worker.steps.claim(job.id, JUDGE)
    job.cancel()
    time.sleep(0.002)
    client.intake.retry(job.id)
    worker.admit()

    timed_out = earlier.state.unjudged(Notice(code="timeout", message="It timed out."))
    assert not worker.steps.finish(earlier, timed_out)[0]
    assert worker.judge(job)
    assert job.result(0).verdict == "consistent"


def test_a_slow_webhook_from_before_a_retry_does_not_drop_the_next(client, link):
    worker, outbox = Worker(link, webhook_allow=[HOOK]), Outbox(link)
    client.fleet.publish(worker.profile)
    job = client.submit("Why?", callback_url=HOOK, **JUDGE_AT_ONCE)
    worker.steps.fail(job.id)
    [slow] = outbox.claim(1, lease=45)
    time.sleep(0.002)
    client.intake.retry(job.id)
    worker.admit()
    worker.judge(job)

    outbox.settle(slow, "delivered", None)
    assert [json.loads(d.result)["verdict"] for d in outbox.claim(1, lease=45)] == ["consistent"]


def test_a_death_counts_once_though_its_leases_lapse_at_different_times(client, link, redis):
    worker, job = Worker(link), client.submit("Why?", n_paraphrases=1)
    worker.admit()
    worker.paraphrase(job)
    steps = [worker.steps.claim(job.id, Step("respond", slot)).step for slot in (0, 1)]

    for step in steps:
        redis.zadd("pas2:steps:2", {f"{job.id}:{step.name}": 0})
        redis.delete("pas2:clock")
        [order], _ = worker.steps.reap({worker.profile.group: {}})
        assert step in order.steps
    assert redis.hget(f"pas2:job:{job.id}", "crashes") == b"1"


def test_after_an_outage_a_job_waits_for_the_workers_that_have_yet_to_report(client, link, redis):
    worker, other = Worker(link), Worker(link, allowed_models=["mistral:rare"])
    client.fleet.publish(other.profile)
    job = client.submit("Why?", target_model="mistral:rare")
    redis.hset("pas2:clock", "seen", now(redis) - 60_000)

    assert not worker.admit()
    assert worker.steps.reap({}) is None
    assert not worker.admit()

    redis.hset("pas2:clock", "grace", 0)
    worker.admit()
    worker.judge(job)
    assert job.result(0).error.code == "model_not_allowed"


def test_after_an_outage_a_job_does_not_change_its_models_at_once(client, link, redis):
    worker, job = Worker(link), client.submit("Why?", n_paraphrases=1)
    worker.admit()
    worker.paraphrase(job)
    worker.answer(job, 0)
    worker.steps.give_up(worker.steps.claim(job.id, Step("respond", 1)), "defer", Usage())
    redis.hset("pas2:clock", "seen", now(redis) - 60_000)

    assert not Worker(link, target_model="openai:new", paraphrase_model="openai:new").admit()
    assert [order.steps for order in worker.admit()] == [[Step("respond", 1)]]


def test_a_step_that_a_dead_first_release_worker_held_is_ordered_again(client, link, redis):
    """That worker had sent the job back to its lane, with one of its calls still in flight."""
    worker, job = Worker(link, lease=1), client.submit("Why?", n_paraphrases=1)
    plan = {"plan": '{"paraphrases":["How so?"]}', "plan_id": "a", "lacking": ",0,1,", "total": 2}
    held = {"status": "running", "admitted": now(redis), "owner:respond-0": "dead", "version": 1}
    redis.hset(f"pas2:job:{job.id}", mapping=plan | held)

    assert [order.steps for order in worker.admit()] == [[Step("respond", 0), Step("respond", 1)]]


def test_a_batch_with_a_retried_job_keeps_its_idempotency_key(client, link, redis):
    client.submit_many(["Why?"], idempotency_key="k")
    [order] = Worker(link).admit()
    JobStore(link, client.fleet).cancel(order.job_id)
    client.intake.retry(order.job_id)

    assert [redis.ttl(key) for key in redis.keys("pas2:key:*")] == [-1]
