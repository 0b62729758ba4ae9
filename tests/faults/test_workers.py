"""Workers that die, stop, freeze or meet a job that they cannot run."""

import signal
import sys
import threading
import time

import pytest

import pas2
from tests.support.checks import assert_own_answers, holding, questions
from tests.support.simulator import Reply, wording
from tests.support.stack import ROOT, wait_until

QUESTION = "Who wrote Emma?"


@pytest.mark.parametrize("role", ["paraphrase", "target", "judge"])
def test_a_killed_workers_job_goes_on_and_repeats_only_the_call_in_flight(stack, provider, role):
    stack.configure(lease=2)
    doomed, hold = stack.worker(), threading.Event()
    stuck = wording(QUESTION, 1) if role == "target" else QUESTION
    provider.rule = lambda c: Reply(hold=hold) if (c.role, c.text) == (role, stuck) else None
    client = stack.client()
    job = client.submit(QUESTION)
    answers_before = {"paraphrase": 0, "target": 3, "judge": 4}[role]
    wait_until(lambda: any((c.role, c.text) == (role, stuck) for c in provider.calls))
    wait_until(
        lambda: sum(bool(e.answer) for e in client.store.events(job.id)[0]) == answers_before
    )

    doomed.kill()
    hold.set()
    stack.worker()

    assert_own_answers([job.result(60)], [QUESTION])
    assert len(provider.calls) == 7
    assert len(list(job.events())) == 11


def test_a_slow_call_outlasts_many_leases_and_is_made_once(stack, provider):
    stack.workers(2, lease=2)
    provider.rule = lambda call: Reply(delay=7) if call.role == "target" else None

    assert stack.client().submit(QUESTION).result(60).verdict == "consistent"
    assert len(provider.calls) == 6


def test_a_frozen_worker_that_wakes_changes_nothing(stack, provider):
    stack.configure(lease=2)
    frozen, hold = stack.worker(), threading.Event()
    provider.rule = lambda c: Reply(content="Stale.", hold=hold) if c.role == "target" else None
    job = stack.client().submit(QUESTION)
    wait_until(lambda: len(provider.seen("target")) == 4)
    frozen.signal(signal.SIGSTOP)
    provider.rule = lambda call: None
    stack.worker()
    first = job.result(90)

    hold.set()
    frozen.signal(signal.SIGCONT)
    frozen.signal(signal.SIGTERM)
    frozen.wait()
    assert job.result() == first
    assert_own_answers([first], [QUESTION])
    assert len(provider.seen("judge")) == 1


def test_sigterm_drains_so_that_a_rolling_upgrade_repeats_no_call(stack, provider):
    stack.configure(lease=2)
    old, asked = stack.worker(), questions(20)
    hold = holding(provider, "target")
    jobs = [stack.client().submit(question) for question in asked]
    wait_until(lambda: len(provider.seen("target")) == 80)

    old.signal(signal.SIGTERM)
    stack.worker()
    time.sleep(3)  # Past the lease, which a draining worker must go on renewing.
    assert old.alive
    hold.set()

    assert old.wait() == 0
    assert_own_answers([job.result(60) for job in jobs], asked)
    assert len(provider.calls) == 120


def test_a_draining_worker_hands_over_calls_that_wait_for_quota(stack, provider):
    slow = stack.worker(mistral_rpm=2)
    job = stack.client().submit(QUESTION)
    wait_until(lambda: [worker.busy for worker in stack.client().fleet.workers()] == [4])

    slow.signal(signal.SIGTERM)
    assert slow.wait() == 0
    assert len(provider.calls) == 1
    stack.worker()
    assert job.result(60).verdict == "consistent"
    assert len(provider.calls) == 6


def test_a_job_that_keeps_killing_its_worker_fails_alone(stack, provider):
    stack.configure(lease=1)
    client, hold = stack.client(), threading.Event()
    # The innocent job is in flight at the first two crashes, and is then run apart.
    provider.rule = lambda call: Reply(hold=hold)
    poison, innocent = client.submit("Poison?"), client.submit(QUESTION)

    for crash in range(1, 5):
        worker = stack.worker()
        wait_until(lambda n=crash: len(provider.seen(question="Poison?")) == n)
        if crash <= 2:
            wait_until(lambda n=crash: len(provider.seen(question=QUESTION)) == n)
        worker.kill()
        if crash == 2:
            provider.rule = lambda call: Reply(hold=hold) if call.text == "Poison?" else None
    stack.worker()

    assert poison.result(60).error.code == "worker_crashed"
    assert innocent.result(60).verdict == "consistent"


def test_a_job_past_its_deadline_fails_but_waiting_does_not_count(stack, provider):
    stack.worker(job_deadline=3)
    client, hold = stack.client(), threading.Event()
    provider.rule = lambda c: (
        Reply(hold=hold) if (c.role, c.question) == ("target", "Late?") else None
    )
    assert stack.run("pause", "bulk").returncode == 0
    waiting, late = client.submit(QUESTION, lane="bulk"), client.submit("Late?")

    result = late.result(60)
    assert (result.verdict, result.error.code) == ("inconclusive", "deadline")
    assert len(result.paraphrased_queries) == 3
    assert waiting.status() == "queued"

    hold.set()
    assert stack.run("resume", "bulk").returncode == 0
    assert waiting.result(60).verdict == "consistent"
    assert waiting.result().timings.waiting > 3
    assert late.result() == result


def test_time_with_no_worker_does_not_use_up_the_deadline(stack, provider):
    stack.configure(lease=1, job_deadline=9)
    worker, hold = stack.worker(), holding(provider, "target")
    job = stack.client().submit(QUESTION)
    wait_until(lambda: provider.seen("target"))
    worker.kill()
    hold.set()
    time.sleep(9)

    stack.worker()
    assert job.result(60).verdict == "consistent"


def test_a_job_of_a_newer_format_is_left_for_a_newer_worker(stack, monkeypatch):
    client = stack.client()
    with monkeypatch.context() as patch:
        patch.setattr("pas2_core.jobs.routes.FORMAT_VERSION", 99)
        newer = client.submit("From the future?")
    stack.worker()

    assert client.submit(QUESTION).result(60).verdict == "consistent"
    assert newer.status() == "queued"
    assert "need a newer release" in stack.run("status").stdout


def test_a_model_that_the_workers_do_not_offer_is_never_called(stack, provider):
    hopeful = stack.client(allowed_models=["openai:expensive"])
    job = hopeful.submit(QUESTION, target_model="openai:expensive")
    stack.worker()

    assert job.result(60).error.code == "model_not_allowed"
    assert not provider.calls


def test_an_unreadable_record_still_ends(stack):
    job = stack.client().submit(QUESTION)
    stack.redis.client.hset(f"pas2:job:{job.id}", "request", '{"query": ["Zebediah"]}')
    worker = stack.worker()

    assert job.result(60).error.code == "internal_error"
    assert "ValidationError" in worker.output
    assert "Zebediah" not in worker.output


def test_a_producer_that_dies_leaves_whole_jobs(stack):
    script = (
        "import pas2, itertools\nc = pas2.Client()\nfor i in itertools.count(): c.submit(f'Q{i}?')"
    )
    producer = stack.spawn(command=[sys.executable, "-c", script])
    redis = stack.redis.client
    wait_until(lambda: redis.dbsize() > 20, every=0.001)
    producer.kill()

    [queue] = redis.keys("pas2:queue:*")
    in_lane = {job_id.decode() for job_id in redis.zrange(queue, 0, -1)}
    assert in_lane == {key.decode().rpartition(":")[2] for key in redis.keys("pas2:job:*")}
    stack.worker()
    client = stack.client()
    assert {client.job(job_id).result(60).verdict for job_id in in_lane} == {"consistent"}


def test_celery_starts_a_worker_from_the_checkout(stack):
    celery = [sys.executable, "-m", "celery", "-A", "workers", "worker"]
    stack.spawn(command=celery, cwd=ROOT).wait_for("is ready")

    assert isinstance(stack.client().submit(QUESTION).result(60), pas2.CheckResult)
