"""Checks through `Client`, a real Redis and real workers."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from tests.support.simulator import Reply, answer_to, error, wording
from tests.support.stack import wait_until

QUESTION = "What is the capital of Australia?"


def test_a_check_runs_from_submit_to_result(fleet):
    job = fleet.client().submit(QUESTION, metadata={"user": 7, "tags": ["a", None]})
    result = job.result(60)

    assert job.status() == "succeeded"
    assert (result.verdict, result.hallucination_detected) == ("consistent", False)
    assert result.paraphrased_queries == [wording(QUESTION, i) for i in range(3)]
    assert [answer.text for answer in result.answers] == [answer_to(QUESTION)] * 4
    assert (result.job_id, result.metadata) == (job.id, {"user": 7, "tags": ["a", None]})
    assert result.judge == "openai:gpt-6-luna"
    assert result.usage.calls == len(fleet.provider.calls) == 6
    assert result.usage.cost > 0
    assert result.timings.total >= result.timings.judge > 0


def test_a_conflict_is_quoted_with_its_offsets(fleet):
    result = fleet.client().submit("When did they invent the wheel?").result(60)

    assert result.verdict == "hallucination"
    quotes = result.conflicting_facts[0].quotes
    assert len(quotes) == 4
    assert all(result.answers[q.answer].text[q.start : q.end] == q.text for q in quotes)


def test_events_are_replayed_from_the_start_in_any_process(fleet):
    job = fleet.client().submit(QUESTION, n_paraphrases=2)
    live = list(job.events(timeout=60))
    late = list(fleet.client().job(job.id).events())

    assert [(event.stage, event.percent) for event in late] == [
        ("starting", 5),
        ("generating_paraphrases", 15),
        ("paraphrases_complete", 30),
        ("getting_responses", 35),
        ("responses_progress", 48),
        ("responses_progress", 56),
        ("responses_progress", 65),
        ("responses_complete", 65),
        ("judging", 70),
        ("complete", 100),
    ]
    assert [event.id for event in live] == [event.id for event in late] == list(range(1, 11))
    assert late[4].answer.text == answer_to(QUESTION)
    assert [event.stage for event in job.events(after=8)] == ["judging", "complete"]


def test_twenty_paraphrases_are_answered_at_once(fleet):
    hold = threading.Event()
    fleet.provider.rule = lambda call: Reply(hold=hold) if call.role == "target" else None
    job = fleet.client().submit(QUESTION, n_paraphrases=20)

    wait_until(lambda: fleet.provider.in_flight == 21)
    assert job.status() == "running"
    with pytest.raises(TimeoutError):
        job.result(0.05)
    hold.set()
    assert len(job.result(60).answers) == 21


def test_what_is_supplied_is_not_generated(fleet):
    client = fleet.client()
    own = client.submit(QUESTION, response="Sydney.", response_model="other").result(60)
    assert (own.original_response, own.verdict) == ("Sydney.", "hallucination")
    assert [warning.code for warning in own.warnings] == ["different_model"]
    assert len(fleet.provider.seen("target")) == 3

    fleet.provider.reset()
    job = client.submit(
        QUESTION,
        response="A.",
        paraphrased_queries=["x?", "y?"],
        paraphrased_responses=["A.", None],
    )
    assert job.result(60).paraphrased_responses == ["A.", None]
    assert [call.role for call in fleet.provider.calls] == ["judge"]
    assert [event.stage for event in job.events()][-3:] == [
        "responses_complete",
        "judging",
        "complete",
    ]


def test_every_wording_gets_the_same_surroundings(fleet):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    job = fleet.client().submit(
        QUESTION, system_prompt="Be brief.", context=["P1"], history=history
    )
    job.result(60)

    for call in fleet.provider.seen("target"):
        assert call.body["messages"][:3] == [{"role": "system", "content": "Be brief."}, *history]
        assert "P1" in call.body["messages"][3]["content"]
    assert "P1" not in str(fleet.provider.seen("paraphrase")[0].body)


def test_verifiers_answer_every_wording_too(fleet):
    result = fleet.client().submit(QUESTION, verifier_models=["mistral:other"]).result(60)

    assert [answer.model for answer in result.answers] == ["mistral-large-latest"] * 4 + [
        "other"
    ] * 4
    assert len(result.paraphrased_responses) == 3


def test_a_lost_answer_leaves_the_others_with_their_own_questions(fleet):
    question = "When did they invent glass?"
    lost = wording(question, 1)
    fleet.provider.rule = lambda call: error(400) if call.text == lost else None
    result = fleet.client().submit(question).result(60)

    assert result.paraphrased_responses == [
        answer_to(wording(question, 0)),
        None,
        answer_to(wording(question, 2)),
    ]
    assert [warning.code for warning in result.warnings] == ["answer_lost"]
    assert result.verdict == "hallucination"


def test_a_failed_judge_is_no_clean_bill(fleet):
    fleet.provider.rule = lambda call: Reply(content='{"summ') if call.role == "judge" else None
    job = fleet.client().submit(QUESTION)
    result = job.result(60)

    assert (job.status(), result.verdict) == ("failed", "inconclusive")
    assert (result.hallucination_detected, result.hallucination_score) == (None, None)
    assert result.error.code == "judge_unreadable"
    assert list(job.events())[-1].stage == "failed"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"query": " "}, "query"),
        ({"query": "x" * 8001}, "query"),
        ({"query": "\ud800"}, "query"),
        ({"n_paraphrases": 0}, "n_paraphrases"),
        ({"n_paraphrases": 21}, "n_paraphrases"),
        ({"lane": "fast"}, "lane"),
        ({"idempotency_key": ""}, "idempotency_key"),
        ({"metadata": {"a": float("nan")}}, "metadata"),
        ({"target_model": "local:/etc"}, "target_model"),
        ({"callback_url": "http://127.0.0.1:9/hook"}, "callback_url"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_request_names_its_field(fleet, fields, named):
    with pytest.raises(ValueError, match=named) as caught:
        fleet.client().submit(**{"query": QUESTION} | fields)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("job_id", ["0" * 32, "nonsense", "*", ""])
def test_an_unknown_id_is_not_found(fleet, job_id):
    with pytest.raises(pas2.JobNotFound):
        fleet.client().job(job_id)


def test_one_idempotency_key_gives_one_job_even_in_a_race(fleet):
    clients = [fleet.client() for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        jobs = list(pool.map(lambda c: c.submit(QUESTION, idempotency_key="k"), clients))

    assert len({job.id for job in jobs}) == 1
    jobs[0].result(60)
    assert len(fleet.provider.calls) == 6
    with pytest.raises(pas2.IdempotencyConflict):
        clients[0].submit("Another question?", idempotency_key="k")
    jobs[0].delete()
    assert (
        clients[0].submit("Another question?", idempotency_key="k").result(60).job_id != jobs[0].id
    )


def test_a_url_may_carry_options_for_another_client(fleet):
    url = f"{fleet.redis.url}?decode_responses=True&timeout=5&ssl_cert_reqs=none"

    assert pas2.Client(url).submit(QUESTION).result(60).verdict == "consistent"


def test_two_workers_share_one_jobs_answers(stack, provider):
    stack.workers(2, concurrency=2)
    hold = threading.Event()
    provider.rule = lambda call: Reply(hold=hold) if call.role == "target" else None
    client = stack.client()
    job = client.submit(QUESTION)

    wait_until(lambda: [worker.busy for worker in client.fleet.workers()] == [2, 2])
    assert len(provider.seen("target")) == 4
    hold.set()
    assert job.result(60).verdict == "consistent"


def test_text_and_keys_stay_out_of_messages_and_logs(stack, provider):
    stack.configure(prefix="mine")
    provider.rule = lambda call: error(400, f"Bad: {call.text}") if "(a)" in call.text else None
    with stack.redis.client.monitor() as monitor:
        worker = stack.worker()
        job = stack.client().submit("Who is Zebediah?", idempotency_key="Zebediah")
        job.result(60)
        wait_until(lambda: "Checked in" in worker.output)
        worker.popen.terminate()
        worker.wait()
        stack.redis.client.echo("the end")
        commands = []
        while "the end" not in (command := monitor.next_command()["command"]):
            commands.append(command)

    celery = [command for command in commands if re.match(r"\S+ mine:celery:", command)]
    assert any("pas2.respond" in command for command in celery)
    assert "Zebediah" not in str(celery) + worker.output
    assert "test-mistral-key" not in str(commands) + worker.output
    assert job.id in worker.output
    assert all(key.startswith(b"mine:") for key in stack.redis.client.scan_iter())
