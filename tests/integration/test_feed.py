"""`Client.results`, the durable feed."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pas2
from tests.support.checks import questions
from tests.support.simulator import error
from tests.support.stack import wait_until

HANGS_ON_ITS_FIRST = """
import time, pas2
for result in pas2.Client().results("app"):
    print("got", result.job_id, flush=True)
    time.sleep(200)
"""


@pytest.fixture
def client(fleet):
    fleet.redis.client.delete("pas2:feed")
    with fleet.client() as made:
        yield made


def ended(client, count):
    return sorted(result.job_id for result in client.submit_many(questions(count)).results(60))


def drained(client, group, **options):
    return sorted(result.job_id for result in client.results(group, timeout=0, **options))


def test_each_group_gets_every_result_once_however_late_it_joins(client):
    job_ids = ended(client, 3)

    assert drained(client, "app") == drained(client, "audit") == job_ids
    assert drained(client, "app", redeliver_after=0) == []


def test_failed_jobs_come_with_their_metadata_and_deleted_ones_do_not(client, fleet):
    deleted = client.submit("Erased?")
    deleted.result(60)
    deleted.delete()
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    client.submit("Failed?", metadata={"row": 4})

    result = next(client.results("app", timeout=60))
    assert (result.verdict, result.metadata) == ("inconclusive", {"row": 4})


def test_a_groups_readers_share_the_work(client):
    all_have_one = threading.Barrier(3)

    def read(_):
        results = client.results("app", timeout=60, redeliver_after=600)
        first = next(results)
        all_have_one.wait(60)
        return first.job_id

    with ThreadPoolExecutor(3) as pool:
        firsts = pool.map(read, range(3))
        job_ids = ended(client, 5)

        assert sorted([*firsts, *drained(client, "app", redeliver_after=600)]) == job_ids


def test_a_killed_reader_loses_nothing(client, fleet):
    job_ids = ended(client, 3)
    reader = fleet.spawn(command=[sys.executable, "-c", HANGS_ON_ITS_FIRST]).wait_for("got")
    reader.kill()

    held = reader.output.split()[1]
    assert drained(client, "app", redeliver_after=600) == [i for i in job_ids if i != held]
    assert drained(client, "app", redeliver_after=0) == [held]


def test_a_result_whose_handler_raised_comes_again(client):
    job_ids = ended(client, 1)
    with pytest.raises(TimeoutError):
        for _ in client.results("app"):
            raise TimeoutError

    assert drained(client, "app", redeliver_after=0) == job_ids


def test_a_reader_carries_on_through_a_redis_restart(client, fleet):
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(next, client.results("app", timeout=120))
        wait_until(lambda: fleet.redis.client.pubsub_channels("pas2:feed"))
        fleet.redis.kill()
        with pytest.raises(pas2.Unavailable):  # An unreachable feed is not an empty one.
            drained(client, "other")
        fleet.redis.start()

        assert ended(client, 1) == [reading.result().job_id]


@pytest.mark.parametrize("options", [{"group": ""}, {"group": "\ud800"}, {"redeliver_after": -1}])
def test_a_bad_argument_is_named_at_once(client, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        client.results(**options)
