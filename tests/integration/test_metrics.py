"""`/metrics`, as Prometheus's own parser reads it."""

from pytest import approx

from tests.support.checks import questions
from tests.support.serving import metrics, serve
from tests.support.simulator import error
from tests.support.stack import wait_until


def test_it_covers_the_backlog_and_every_workers_work(stack, provider):
    api, client = serve(stack), stack.client()
    batch = client.submit_many([*questions(4), "When did they invent Zebediah?"])
    client.submit("Cancelled?").cancel()
    waiting = metrics(api)

    assert waiting["pas2_backlog_jobs", "bulk"] == 5
    assert waiting["pas2_oldest_wait_seconds", "bulk"] > 0
    assert waiting["pas2_backlog_jobs", "interactive"] == 0
    assert waiting["pas2_workers", "ready"] == waiting["pas2_jobs_total", "consistent"] == 0

    faults = [error(500)]
    provider.rule = lambda call: faults.pop() if call.role == "judge" and faults else None
    stack.workers(2, concurrency=4, prices='{"mistral:mistral-large-latest": [2, 6]}')
    results = list(batch.results(90))
    client.fleet.pause("lane:bulk", "operator", "Paused by hand.")

    def handed_in():
        found = metrics(api)
        calls = [found.get(("pas2_provider_calls_total", name)) for name in ("mistral", "openai")]
        ready = (found["pas2_stage_seconds_count", "total"], found["pas2_workers", "ready"])
        return (calls, ready) == ([25, 6], (5, 2)) and found

    found = wait_until(handed_in)

    def total(name):
        return sum(value for key, value in found.items() if key[0] == name)

    verdicts = ("consistent", "hallucination", "inconclusive", "cancelled")
    assert [found["pas2_jobs_total", verdict] for verdict in verdicts] == [4, 1, 0, 1]
    assert found["pas2_provider_errors_total", "server_error", "openai"] == 1
    assert total("pas2_tokens_total") == sum(result.usage.tokens for result in results)
    assert total("pas2_cost_dollars_total") == approx(sum(r.usage.cost for r in results))
    assert found["pas2_stage_seconds_sum", "judge"] == approx(sum(r.timings.judge for r in results))
    quick = sum(result.timings.respond <= 0.5 for result in results)
    assert found["pas2_stage_seconds_bucket", "0.5", "respond"] == quick
    assert found["pas2_backlog_jobs", "bulk"] == found["pas2_oldest_wait_seconds", "bulk"] == 0
    assert (found["pas2_threads",], found["pas2_paused", "lane:bulk"]) == (8, 1)
    assert all(key[0].startswith("pas2_") for key in found)
    assert "Zebediah" not in api.get("/metrics").text
