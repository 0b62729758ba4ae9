"""Redis as companies run it: over TLS, with a limited user, as a cluster, and on a full disk."""

import re
from contextlib import suppress

import pytest

from pas2 import Client, Unavailable
from pas2.stack import redis_server
from pas2.stack.services import is_listening
from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.connection.permissions import missing_rules
from tests.support.checks import assert_own_answers, holding, questions
from tests.support.serving import page_text, serve, submit
from tests.support.stack import ROOT, RedisServer, free_port, wait_until
from tests.support.tls import Certificates

MANUAL = (ROOT / "docs" / "operations.md").read_text()
DOCUMENTED_RULES = re.search(r"^ACL SETUSER pas2 on >PASSWORD (.*)$", MANUAL, re.MULTILINE)[
    1
].split()


@pytest.fixture
def other_redis(stack, tmp_path):
    """Starts a Redis with other options, and points `stack` at it."""
    started = []

    def start(*options, **named):
        started.append(RedisServer(tmp_path / "redis", *options, **named).start())
        stack.configure(redis_url=started[-1].url)
        return started[-1]

    yield start
    for server in started:
        server.kill()


def limit_user(stack, *changes):
    """Point `stack` at the user of docs/operations.md, with those changes to its rules."""
    rules = ["reset", "on", ">secret", *DOCUMENTED_RULES, *changes]
    stack.redis.client.execute_command("ACL", "SETUSER", "pas2", *rules)
    stack.configure(redis_url=f"redis://pas2:secret@127.0.0.1:{stack.redis.port}/3")


def start_flower(stack):
    """Returns a function that gives the text of one of its pages."""
    port = free_port()
    stack.spawn("flower", "--port", port)
    wait_until(lambda: is_listening(port))
    return lambda page: page_text(f"http://127.0.0.1:{port}/{page}")


def test_everything_runs_over_tls_and_checks_the_certificate(stack, other_redis, tmp_path):
    server = other_redis(tls=Certificates(tmp_path))
    flower = start_flower(stack)
    stack.worker()
    assert_own_answers([stack.client().submit("Why?").result(60)], ["Why?"])
    wait_until(lambda: "pas2-" in flower("workers?json=1"))
    assert "checks.v1" in flower("broker")

    by_another_name = server.url.replace("127.0.0.1", "localhost")
    for url in (server.url.partition("?")[0], by_another_name):
        with pytest.raises(Unavailable, match="certificate that is not trusted"):
            Client(url).submit("Why?")
    assert Client(f"{by_another_name}&ssl_check_hostname=false").submit("Why?").result(60)


def test_the_documented_user_is_refused_nothing(stack):
    limit_user(stack)
    flower, worker, api = start_flower(stack), stack.worker(), serve(stack)
    client, asked = stack.client(), questions(5)
    batch = client.submit_many(asked, idempotency_key="once")
    assert_own_answers([job.result(60) for job in batch.jobs()], asked)
    assert len(list(client.results(timeout=0.3))) == 5
    assert api.get(submit(api), params={"wait": 30}).json()["status"] == "succeeded"
    assert api.get("/metrics").is_success
    batch.delete()

    def flower_hears_of_a_new_job():
        job = client.submit("Seen?")
        job.result(60)
        return "pas2.judge" in flower(f"task/{job.id}-judge")

    wait_until(flower_hears_of_a_new_job)
    name = re.search(r"pas2-\w+@\S+", worker.output)[0]
    wait_until(lambda: "checks.v1" in flower(f"worker/{name}"))  # By Celery's control channel.
    assert "checks.v1" in flower("broker")
    assert stack.run("status").returncode == 0
    assert "may do all that PAS2 needs" in stack.run("doctor").stdout
    assert stack.redis.client.acl_log() == []
    assert not re.search("WARNING|ERROR", worker.output)


def test_without_channels_or_info_jobs_still_end_and_both_are_named(stack):
    limit_user(stack, "resetchannels", "-info")
    worker, client = stack.worker(), stack.client()
    jobs = [client.submit("Why?", idempotency_key="once") for _ in range(2)]
    assert jobs[0].id == jobs[1].id
    assert jobs[0].result(60).verdict == "consistent"
    assert len(stack.redis.client.info("keyspace")) == 1

    doctor = stack.run("doctor")
    assert doctor.returncode == 1
    assert "ACL SETUSER pas2 &pas2:*" in doctor.stdout
    assert "ACL SETUSER pas2 +info" in doctor.stdout
    worker.wait_for("&pas2:*").wait_for("+info")
    assert worker.alive
    assert "Traceback" not in worker.output
    assert len(worker.output.splitlines()) < 10


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        ("-xadd", ["+xadd"]),
        ("-blmpop", ["+blmpop"]),
        ("-xreadgroup", ["+xreadgroup"]),
        ("-time", ["+time"]),
        ("-publish", ["+publish"]),
        ("resetchannels", ["&pas2:*"]),
        ("-@scripting", ["+eval", "+evalsha", "+script|load"]),
        ("-multi", ["+@transaction"]),
        ("resetkeys", ["~pas2:*"]),
    ],
)
def test_what_a_user_lacks_is_found_and_adding_it_is_enough(stack, change, missing):
    limit_user(stack, change)
    link = Link(stack.env["PAS2_REDIS_URL"], "pas2")
    assert missing_rules(link) == missing
    limit_user(stack, change, *missing)
    assert missing_rules(link) == []
    assert not stack.redis.client.info("keyspace")


def test_a_worker_whose_user_could_not_finish_a_job_does_not_start(stack):
    limit_user(stack, "-xadd")
    done = stack.run("worker", timeout=30)
    assert done.returncode == 2
    assert "+xadd" in done.stderr


@pytest.mark.parametrize("database", [0, 1])
def test_a_cluster_node_is_refused(stack, other_redis, database):
    server = other_redis("--cluster-enabled", "yes", "--cluster-port", free_port())
    server.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    stack.configure(redis_url=f"{server.url[:-1]}{database}")
    with pytest.raises(Unavailable, match="is a node of a cluster"):
        stack.client().submit("Why?")
    for command in (["worker"], ["check", "Why?"], ["doctor"]):
        done = stack.run(*command)
        assert done.returncode != 0
        assert "is a node of a cluster" in done.stdout + done.stderr
    assert server.client.dbsize() == 0


def test_a_full_disk_is_named_and_work_goes_on_after_it(stack, provider):
    worker, client = stack.worker(lease=1), stack.client()
    hold = holding(provider, "judge")
    job = client.submit("Why?")
    wait_until(lambda: provider.seen("judge"))

    stack.redis.fill_disk()
    wait_until(lambda: stack.redis.client.info("persistence")["aof_last_write_status"] == "err")
    hold.set()
    with pytest.raises(Unavailable, match="cannot write to its disk"):
        client.submit("Now?")
    worker.wait_for("cannot write to its disk")
    for command in ("status", "doctor"):
        done = stack.run(command)
        assert "cannot write to its disk" in " ".join((done.stdout + done.stderr).split())
        assert "No worker" not in done.stdout

    stack.redis.fill_disk(False)
    assert job.result(60).verdict == "consistent"
    assert worker.alive


@pytest.mark.parametrize("setting", [None, "50MB"])
def test_the_redis_of_up_has_a_memory_limit(stack, setting):
    ports = ["--port", free_port(), "--flower-port", free_port()]
    up = stack.spawn("up", "-w", 1, *ports, redis_url=None, redis_maxmemory=setting)
    client = Client(settings=stack.settings(data_dir=stack.env["PAS2_DATA_DIR"]))

    def limit():
        assert up.alive, up.output
        with suppress(Unavailable):
            return client.inspector.server()["maxmemory"]

    assert wait_until(limit) == (50_000_000 if setting else redis_server.usable_memory() // 4)
