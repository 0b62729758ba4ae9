"""A Redis with a `maxmemory`: what it accepts, what it says when full, and how it is freed."""

import json
from itertools import count

import pytest

import pas2
from pas2_core.models import CheckRequest
from tests.support.checks import assert_own_answers, questions
from tests.support.serving import problem, serve
from tests.support.simulator import Reply
from tests.support.stack import wait_until

TWO_KB = " ".join(f"The hall numbered {n} of the museum holds {n * 7} pictures." for n in range(38))
SUPPLIED = {"response": "It is 1.", "context": "It is 1.", "methods": ["grounding"]}
QUICK = {**SUPPLIED, "judge_model": "facts"}


def submit_until_refused(client, **fields):
    jobs = []
    with pytest.raises(pas2.BacklogFull, match="pas2 jobs free"):
        for number in count():
            jobs.append(client.submit(f"What is in wing {number}?", lane="bulk", **fields))
            assert number < 5000
    return jobs


def freed(stack, *options):
    run = stack.run("jobs", "free", "--json", *options)
    assert run.returncode == 0, run.stderr
    return {name: jobs for name, jobs in json.loads(run.stdout).items() if jobs}


def test_every_job_that_12_mb_accepts_ends_and_the_memory_is_well_used(stack, provider):
    provider.rule = lambda call: Reply(content=TWO_KB) if call.role == "target" else None
    client, redis = stack.client(), stack.redis.client
    redis.config_set("maxmemory", "12mb")
    redis.setrange("another program's", 5_000_000, "x")  # With this, fewer checks fill it.
    jobs = submit_until_refused(client)  # No result has shown yet how large they are.
    stack.worker()
    ended = 0
    while jobs:
        assert {job.result(90).verdict for job in jobs} == {"consistent"}
        ended, jobs = ended + len(jobs), submit_until_refused(client)

    assert ended > 50
    assert 0.7 < redis.info()["used_memory"] / (12 << 20) < 0.9
    assert "errorstat_OOM" not in redis.info("errorstats")
    assert client.submit("And an interactive one?").result(60).verdict == "consistent"
    assert freed(stack) == {"freed": ended + 1}
    assert client.submit("Again?", lane="bulk").result(60).verdict == "consistent"


def test_a_retry_needs_room_in_redis_and_a_place_in_its_lane(stack):
    client, redis = stack.client(), stack.redis.client
    job = client.submit("Why?", lane="bulk")
    job.cancel()
    waiting = client.submit("How?", lane="bulk")
    with pytest.raises(pas2.BacklogFull, match="at most 1 waiting"):
        stack.client(max_backlog=1).intake.retry(job.id)

    redis.config_set("maxmemory", int(redis.info()["used_memory"] / 0.85))
    refused = stack.run("jobs", "retry", job.id)
    assert (refused.returncode, job.status()) == (2, "cancelled")
    assert f"{job.id} stays as it is. Redis has no room" in refused.stderr

    redis.config_set("maxmemory", "50mb")
    assert client.intake.retry(job.id) == "cancelled"
    assert int(redis.get("pas2:reserved")) > 0
    assert job.cancel() and waiting.cancel()
    assert not redis.exists("pas2:reserved")


@pytest.mark.parametrize(
    "fields",
    [
        {"metadata": {"pad": "é" * 50_000}},
        {"paraphrased_queries": [f"Wording {n}?" for n in range(20)]},
        {"response": " ".join([TWO_KB] * 5)},
    ],
    ids=["metadata", "wordings", "response"],
)
def test_large_checks_after_small_ones_are_each_given_their_own_room(stack, provider, fields):
    provider.rule = lambda call: Reply(content=TWO_KB[:500]) if call.role == "target" else None
    client, redis, small = stack.client(), stack.redis.client, {"paraphrased_queries": ["So?"]}
    stack.worker()
    client.submit("Small?", **small, response="It is." if "response" in fields else None).result(60)
    client.fleet.pause("lane:bulk", "operator", "Paused for a test.")
    redis.config_set("maxmemory", int((redis.info()["used_memory"] + 1_000_000) / 0.8))
    jobs = submit_until_refused(client, **small | fields)
    client.fleet.resume("lane:bulk")

    assert 0 < sum(len(job.result(90).model_dump_json()) for job in jobs) < 1_000_000
    assert not redis.exists("pas2:reserved")


def test_a_batch_that_could_not_finish_is_refused_whole(stack):
    client, redis = stack.client(), stack.redis.client
    redis.config_set("maxmemory", "12mb")

    with pytest.raises(pas2.BacklogFull, match="13,400 more checks"):
        client.submit_many(questions(13_400), idempotency_key="k")
    assert redis.keys() == []
    assert client.submit_many(questions(50), idempotency_key="k").counts().total == 50


def test_a_redis_that_fills_all_the_same_says_so_and_goes_on_once_freed(stack):
    worker, client, api, redis = stack.worker(), stack.client(), serve(stack), stack.redis.client
    large = {**QUICK, "metadata": {"pad": "x" * 200_000}}
    list(client.submit_many(questions(20), **large).results(60))
    client.fleet.pause("lane:bulk", "operator", "Paused for a test.")
    waiting = client.submit_many(questions(3)).jobs()
    redis.config_set("maxmemory", redis.info()["used_memory"] // 2)  # Buffers may yet shrink.

    worker.wait_for("pas2 jobs free")
    assert "pas2 jobs free" in " ".join(stack.run("status").stdout.split())
    assert "pas2 jobs free" in api.get(f"/v1/checks/{waiting[0].id}/details").json()["waiting"]
    for path, body in (("checks", {"query": "q"}), ("batches", {"checks": ["q"]})):
        assert "pas2 jobs free" in problem(api.post(f"/v1/{path}", json=body), 429)["message"]
    assert client.guard("q", **QUICK).reason == "unavailable"

    assert freed(stack) == {"freed": 20}
    client.fleet.resume("lane:bulk")
    assert_own_answers([job.result(60) for job in waiting], questions(3))


def test_freeing_keeps_the_results_that_somebody_has_yet_to_take(stack):
    hooks = f"{stack.provider.url}/hooks"  # It answers 404, so the tries go on.
    stack.worker(webhook_allow=hooks, webhook_secret="whsec_" + "A" * 32)
    client = stack.client()
    read = client.submit("Read?", **QUICK, idempotency_key="k")
    posted = client.submit("Posted?", **QUICK, callback_url=hooks)
    row = client.job(client.store.submit(CheckRequest(query="A row?", **QUICK), feed=False))
    for job in (read, posted, row):
        job.result(60)
    assert len(list(client.results("app", timeout=0))) == 2
    unread = client.submit("Unread?", **QUICK)
    unread.result(60)
    client.fleet.pause("lane:bulk", "operator", "Paused for a test.")
    waiting = client.submit("Waiting?", lane="bulk")

    assert freed(stack, "--older-than", "1h") == {}
    assert freed(stack) == {"freed": 1, "webhook": 1, "batch": 1, "feed": 1}
    assert freed(stack, "--unread")["freed"] == 1
    left = client.store.peek([job.id for job in (read, unread, posted, row, waiting)])
    assert list(map(bool, left)) == [False, False, True, True, True]
    assert client.submit("Another?", **QUICK, idempotency_key="k").id != read.id
    assert stack.run("jobs", "free", "--older-than", "soon").returncode == 2


def test_a_freed_check_stays_in_the_history_even_if_it_was_not_archived_yet(stack):
    folder = stack.folder / "database"
    folder.write_text("A file is in the place of the database's folder.")
    stack.configure(database_url=f"sqlite:///{folder}/history.db")
    stack.worker()
    client, api = stack.client(), serve(stack, database_url=f"sqlite:///{stack.folder}/lagging.db")
    wait_until(lambda: stack.redis.client.exists("pas2:archive:kept"))
    job, erased = (client.submit(question, **QUICK) for question in ("Kept?", "Erased?"))
    result, _ = job.result(60), erased.result(60)

    assert freed(stack) == {"freed": 2}
    assert api.get(f"/v1/checks/{job.id}").json()["status"] == "succeeded"
    assert api.delete(f"/v1/checks/{erased.id}").status_code == 204
    folder.unlink()
    wait_until(lambda: not stack.redis.client.xlen("pas2:archive:ended"))
    shown = json.loads(stack.run("jobs", "show", job.id, "--json").stdout)
    assert pas2.CheckResult.model_validate(shown["result"]) == result
    assert stack.run("jobs", "delete", job.id).returncode == 0
    assert [stack.run("jobs", "show", gone.id).returncode for gone in (job, erased)] == [2, 2]
