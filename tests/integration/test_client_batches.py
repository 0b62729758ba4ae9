"""`Client.submit_many` and `Batch`."""

import pytest

import pas2
from pas2_core.jobs.connection.link import Link
from tests.support.checks import assert_own_answers, holding, questions
from tests.support.simulator import error


def test_results_come_as_they_finish_and_jobs_in_order(fleet):
    asked = questions(3)
    mixed = [asked[0], {"query": asked[1], "n_paraphrases": 1}, pas2.CheckRequest(query=asked[2])]
    batch = fleet.client().submit_many(iter(mixed), n_paraphrases=2, metadata={"run": 1})
    finished = list(fleet.client().batch(batch.id).results(60))
    in_order = [job.result() for job in batch.jobs()]

    assert_own_answers(in_order, asked)
    assert sorted(finished, key=lambda result: result.original_query) == in_order
    assert [len(result.paraphrased_queries) for result in in_order] == [2, 1, 2]
    assert all(result.metadata == {"run": 1} for result in in_order)
    counts = batch.counts()
    assert (counts.total, counts.succeeded, counts.pending, counts.done) == (3, 3, 0, True)


def test_a_retried_job_is_counted_and_given_once(fleet):
    client = fleet.client()
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    batch = client.submit_many(questions(1))
    assert [result.verdict for result in batch.results(60)] == ["inconclusive"]
    fleet.provider.reset()
    client.intake.retry(batch.jobs()[0].id)

    assert [result.verdict for result in batch.results(60)] == ["consistent"]
    assert [result.verdict for result in batch.results(60)] == ["consistent"]
    assert (batch.counts().failed, batch.counts().succeeded) == (0, 1)


def test_cancelling_keeps_the_results_so_far(fleet):
    hold = holding(fleet.provider, "paraphrase")
    supplied = {"query": "Done?", "response": "Yes.", "paraphrased_responses": ["Yes."]}
    batch = fleet.client().submit_many([supplied, *questions(3)])
    batch.jobs()[0].result(60)
    with pytest.raises(TimeoutError):
        list(batch.results(0.05))
    batch.cancel()
    hold.set()

    assert [result.original_query for result in batch.results(60)] == ["Done?"]
    assert (batch.counts().consistent, batch.counts().cancelled) == (1, 3)


def test_a_batch_of_several_chunks_is_cancelled_and_erased_whole(stack):
    client = stack.client()
    batch = client.submit_many(questions(450), idempotency_key="k")
    waiting = client.inspector.jobs("queued", 5)
    assert {job.id for job in waiting} == {job.id for job in batch.jobs()[:5]}
    batch.cancel()
    assert (batch.counts().cancelled, list(batch.results(60))) == (450, [])
    batch.delete()
    batch.delete()

    assert sorted(stack.redis.client.keys()) == [b"pas2:ended", b"pas2:erased", b"pas2:totals"]
    with pytest.raises(pas2.JobNotFound):
        client.batch(batch.id)


def test_the_same_key_completes_a_batch_that_was_cut_off(stack, monkeypatch):
    client, run = stack.client(), Link.run

    def crash_after_a_chunk(link, script, *rest, **arguments):
        reply = run(link, script, *rest, **arguments)
        if script == "batch_add":
            monkeypatch.setattr(Link, "run", run)
            stack.redis.kill()
        return reply

    monkeypatch.setattr(Link, "run", crash_after_a_chunk)
    with pytest.raises(pas2.Unavailable):
        client.submit_many(questions(450), idempotency_key="k")
    stack.redis.start()
    batch = client.submit_many(questions(450), idempotency_key="k")

    assert batch.counts().total == client.inspector.lanes()["bulk"].waiting == 450
    assert client.submit_many(questions(450), idempotency_key="k").id == batch.id
    with pytest.raises(pas2.IdempotencyConflict):
        client.submit_many(questions(449), idempotency_key="k")


def test_a_refused_batch_submits_nothing(stack):
    client = stack.client(max_backlog=2)
    with pytest.raises(pas2.InvalidRequest, match="Request 1: query") as caught:
        client.submit_many(["Fine?", " "])
    with pytest.raises(ValueError, match="list of questions"):
        client.submit_many("One question?")
    with pytest.raises(ValueError, match="lane"):
        client.submit_many(["Fine?"], lane="fast")
    with pytest.raises(pas2.BacklogFull):
        client.submit_many(questions(3))

    assert (caught.value.field, stack.redis.client.keys()) == ("1.query", [])
    assert list(client.submit_many([]).results(60)) == []
