"""One quota for the fleet, and the two lanes. benchmarks/quota.py measures how well it is used."""

import pytest

from tests.support.checks import assert_own_answers, questions
from tests.support.simulator import Limit, Reply, error
from tests.support.stack import wait_until


def _mistral(provider):
    return [call for call in provider.calls if call.provider == "mistral"]


def test_two_workers_keep_to_one_request_quota(stack, provider):
    provider.limits["mistral"] = Limit(1800)
    stack.workers(2, mistral_rpm=1800)
    batch = stack.client().submit_many(questions(30))

    assert_own_answers([job.result(90) for job in batch.jobs()], questions(30))
    assert not provider.seen(status=429)


def test_two_workers_keep_to_one_token_quota(stack, provider):
    stack.workers(2, mistral_tpm=60_000)
    batch = stack.client().submit_many(questions(3), system_prompt="word " * 320)

    results = [job.result(90) for job in batch.jobs()]
    assert {result.verdict for result in results} == {"consistent"}
    # Twelve calls of 400 tokens, at 1,000 tokens a second. Slowness cannot fail this.
    calls = _mistral(provider)
    assert calls[-1].started - calls[0].started > 3


def test_two_workers_keep_to_one_limit_on_calls_at_once(stack, provider):
    model = "vllm:llama"
    stack.configure(target_model=model, paraphrase_model=model, judge_model=model)
    stack.workers(2, endpoint_vllm_url=f"{provider.url}/vllm", endpoint_vllm_concurrency=3)
    provider.latency = 0.1
    batch = stack.client().submit_many(questions(10))

    assert_own_answers([job.result(90) for job in batch.jobs()], questions(10))
    assert provider.most_in_flight == 3


def test_an_unknown_limit_slows_the_fleet_and_fails_no_job(stack, provider):
    provider.limits["mistral"] = Limit(1800)
    stack.workers(2)
    client = stack.client()
    batch = client.submit_many(questions(60))

    assert_own_answers([job.result(120) for job in batch.jobs()], questions(60))
    assert client.inspector.overview().providers["mistral"].learned_rpm
    assert len(provider.seen(status=429)) < 300


def test_rate_limit_headers_set_the_pace_before_any_429(stack, provider):
    headers = {"x-ratelimit-limit-req-minute": "600", "x-ratelimit-remaining-req-minute": "5"}
    provider.rule = lambda call: Reply(headers=headers) if call.provider == "mistral" else None
    stack.worker()
    client = stack.client()
    client.submit("First?", n_paraphrases=10).result(60)

    assert client.inspector.overview().providers["mistral"].learned_rpm == pytest.approx(582)
    calls = provider.seen("target")
    assert calls[-1].started - calls[0].started > 0.5


def test_a_throttled_call_outlasts_its_attempts_and_its_deadlines(stack, provider):
    stack.worker(call_attempts=1, call_deadline=1, job_deadline=3, lease=2)
    provider.rule = lambda c: error(429, retry_after="1") if len(provider.calls) <= 5 else None

    assert_own_answers([stack.client().submit("Patient?").result(90)], ["Patient?"])


@pytest.mark.parametrize("model", ["openai:gpt-6-luna", "mistral:other"])
def test_a_throttled_model_does_not_hold_up_another(stack, provider, model):
    stack.worker(concurrency=24, allowed_models=model)
    provider.rule = lambda call: error(429) if call.model == "mistral-large-latest" else None
    client = stack.client()
    held = client.submit_many(questions(100))
    wait_until(lambda: provider.seen(status=429))

    free = client.submit_many(questions(10), target_model=model, paraphrase_model=model)
    assert_own_answers([job.result(90) for job in free.jobs()], questions(10))
    assert held.counts().pending == 100


def test_interactive_checks_pass_a_bulk_backlog_and_bulk_results_flow(stack, provider):
    stack.workers(2, mistral_rpm=600)
    provider.latency = 0.1
    client = stack.client()
    batch = client.submit_many(questions(2000))
    next(batch.results(60))

    client.submit("Urgent?").result(60)
    urgent = provider.seen("target", "Urgent?")
    between = [
        c for c in _mistral(provider) if urgent[0].started <= c.started <= urgent[-1].started
    ]
    assert len(between) <= 12
    assert len(provider.seen("paraphrase")) < 100
    assert batch.counts().pending > 1900


def test_a_flood_of_interactive_checks_does_not_starve_bulk(stack, provider):
    stack.worker(mistral_rpm=1800)
    client = stack.client()
    flood = client.submit_many(questions(1000), lane="interactive")
    next(flood.results(60))

    assert client.submit("Overnight?", lane="bulk").result(60).verdict == "consistent"
    assert flood.counts().pending > 500


def test_a_refused_prompt_gives_its_tokens_back(stack, provider):
    stack.worker(mistral_tpm=60_000)
    provider.rule = lambda c: error(413) if (c.role, c.question) == ("target", "Long?") else None
    client = stack.client()

    # Each of its four wordings books over three minutes of the quota.
    assert client.submit("Long?", context="word " * 160_000).result(60).verdict == "inconclusive"
    assert client.submit("Short?").result(60).verdict == "consistent"
