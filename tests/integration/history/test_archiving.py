"""Real workers keep the history, through kills, outages, retries and deletes."""

import json
import signal
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from pas2_core.history import Filter, History
from pas2_core.history.archiver import Archiver
from pas2_core.jobs.archive import Archive
from tests.support.checks import holding, questions
from tests.support.simulator import error
from tests.support.stack import wait_until

QUICK = {"response": "In 1932.", "paraphrased_responses": ["In 1932."], "judge_model": "facts"}


def caught_up(client):
    wait_until(lambda: (lag := Archive(client.link).lag()) and lag.waiting + lag.erasures == 0)


def archived(history):
    return sorted(check.id for check in history.list(Filter(), limit=500).checks)


def quick_checks(client, count, **fields):
    jobs = [client.submit(question, **QUICK, **fields) for question in questions(count)]
    return [job for job in jobs if job.result(60)]


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@pytest.fixture
def sqlite(stack, tmp_path):
    stack.configure(database_url=f"sqlite:///{tmp_path}/history.sqlite")
    with closing(History(stack.env["PAS2_DATABASE_URL"])) as history:
        yield history


def test_every_ending_is_archived_and_a_retry_replaces_its_first(stack, history, database_url):
    stack.worker(database_url=database_url)
    client = stack.client()
    flagged = client.submit("Please invent a year.", tags={"feature": "search"})
    result = flagged.result(60)
    stack.provider.rule = lambda call: error(400) if call.role == "target" else None
    failed = client.submit("Why?")
    assert failed.result(60).verdict == "inconclusive"
    hold = holding(stack.provider, "paraphrase")
    cancelled = client.submit("Never mind.", tags={"feature": "chat"})
    cancelled.cancel()
    hold.set()
    caught_up(client)

    assert history.get(flagged.id).result == result
    assert history.get(failed.id).status == "failed"
    assert (history.get(cancelled.id).result, history.get(cancelled.id).tags) == (
        None,
        {"feature": "chat"},
    )
    assert history.get(failed.id).model == history.get(flagged.id).model

    client.intake.retry(failed.id)
    assert failed.result(60).verdict == "consistent"
    caught_up(client)
    [total] = history.stats(Filter())
    assert (total.checks, total.flagged, total.failed, total.cancelled) == (3, 1, 0, 1)


def test_workers_killed_again_and_again_archive_each_check_once(stack, history, database_url):
    stack.configure(database_url=database_url, lease=1, allowed_models="facts")
    client, worker = stack.client(), stack.worker()
    batch = client.submit_many([{"query": query, **QUICK} for query in questions(120)])
    for ended in (20, 60):
        wait_until(lambda: 120 - batch.counts().pending >= ended, every=0.01)  # noqa: B023
        worker.kill()
        worker = stack.worker()
    wait_until(lambda: batch.counts().done)
    caught_up(client)
    assert archived(history) == sorted(result.job_id for result in batch.results())
    assert history.stats(Filter())[0].checks == 120


def test_a_death_between_commit_and_settling_and_a_label_before_either(stack, sqlite):
    client = stack.client()
    archive = Archive(client.link)
    archive.keep("archive", "a worker that then dies", 1)
    stack.worker(database_url=None, allowed_models="facts")
    jobs = quick_checks(client, 3)
    with closing(History(stack.env["PAS2_DATABASE_URL"], archive)) as served:
        served.label(jobs[0].id, True)
    assert (archived(sqlite), archive.lag().waiting) == ([jobs[0].id], 3)

    Archiver(archive, sqlite, text_retention=3600).step()
    assert sqlite.stats(Filter())[0].checks == 3
    assert sqlite.get(jobs[0].id).label.hallucinated


def test_a_check_that_cannot_be_stored_holds_up_no_other(stack, sqlite):
    client = stack.client()
    archive = Archive(client.link)
    archive.keep("archive", "a worker that then dies", 1)
    stack.worker(database_url=None, allowed_models="facts")
    before, damaged, after = quick_checks(client, 3)
    stack.redis.client.hset(f"pas2:job:{damaged.id}", "request", '{"query": "\\ud800"}')

    Archiver(archive, sqlite, text_retention=3600).step()
    found = [sqlite.get(job.id) for job in (before, damaged, after)]
    assert [check.text_expired for check in found] == [False, True, False]
    assert (found[1].result.verdict, archive.lag().waiting) == ("consistent", 0)


def test_checks_and_deletes_go_on_while_the_database_is_away(stack, postgresql):
    url = postgresql.new_database()
    worker = stack.worker(
        database_url=url, allowed_models="facts", retention=3, text_retention="1h"
    )
    client = stack.client()
    with closing(History(url)) as history:
        kept, deleted, deleted_late = quick_checks(client, 3)
        caught_up(client)
        with stopped(postgresql):
            deleted.delete()
            expires, never_archived = quick_checks(client, 2, tags={"f": "x"})
            result = expires.result()
            never_archived.delete()
            worker.wait_for("archived when it is back")
            wait_until(lambda: not stack.redis.client.keys("pas2:job:*"))
            deleted_late.delete()
            assert "thing" not in stack.redis.dump()
            lag = json.loads(stack.run("status", "--json").stdout)["history"]
            assert (lag["waiting"], lag["erasures"]) == (2, 3) and lag["seconds"] > 2
            assert "cannot be used" in stack.run("status").stdout
        caught_up(client)

        assert archived(history) == sorted([kept.id, expires.id])
        assert history.get(kept.id).result.original_query == "What is thing 0?"
        found = history.get(expires.id).result
        assert [warning.code for warning in found.warnings] == ["text_expired"]
        for name in ("verdict", "tags", "methods", "usage", "judge"):
            assert getattr(found, name) == getattr(result, name)
        assert found.hallucination_score == pytest.approx(result.hallucination_score)
    assert postgresql.password not in worker.output


def test_checks_and_deletes_go_on_while_sqlite_is_locked(stack, sqlite):
    stack.worker(allowed_models="facts")
    client = stack.client()
    kept, deleted = quick_checks(client, 2)
    caught_up(client)
    with sqlite.database.writing():
        deleted.delete()
        [late] = quick_checks(client, 1)
        assert "(checks: 1, deletes: 1)" in stack.run("status").stdout
    caught_up(client)
    assert archived(sqlite) == sorted([kept.id, late.id])


def test_text_goes_with_the_retention_and_the_verdict_stays(stack, sqlite, tmp_path):
    stack.worker(retention=2, allowed_models="facts")
    client = stack.client()
    job = client.submit("Where is Zanzibar?", **QUICK)
    labelled = quick_checks(client, 1)[0]
    caught_up(client)
    sqlite.label(labelled.id, False)
    wait_until(lambda: (found := sqlite.get(job.id)) and found.text_expired)
    wait_until(lambda: not stack.redis.client.keys("pas2:job:*"))
    # In another process: closing a file in this one would drop its own locks on the database.
    wait_until(lambda: subprocess.run(["grep", "-qr", "Zanzibar", tmp_path]).returncode == 1)
    assert sqlite.get(job.id).result.verdict == "consistent"
    assert sqlite.get(labelled.id).result.original_response == "In 1932."


def test_with_no_history_nothing_is_queued_and_a_later_one_starts_from_recent_jobs(stack, sqlite):
    stack.worker(database_url=None, allowed_models="facts")
    client = stack.client()
    kept, deleted = quick_checks(client, 2)
    deleted.delete()
    assert stack.redis.client.keys("pas2:archive*") == []
    assert Archive(client.link).lag() is None

    keeper = stack.worker(allowed_models="facts")
    wait_until(lambda: archived(sqlite) == [kept.id])
    keeper.signal(signal.SIGTERM)
    keeper.wait()
    stack.redis.client.set("pas2:archive:kept", int((time.time() - 8 * 86400) * 1000))
    quick_checks(client, 1)
    lag = Archive(client.link).lag()
    assert lag.waiting == 0 and "No worker" in lag.problem
