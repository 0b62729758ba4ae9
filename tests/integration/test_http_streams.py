"""Many open event streams, and open streams when Redis or the server goes."""

import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

from tests.support.checks import questions
from tests.support.serving import events_in, held, problem, serve, submit
from tests.support.stack import wait_until


def read_until(connection, text):
    received = b""
    while text not in received:
        chunk = connection.recv(65536)
        assert chunk, received
        received += chunk
    return received


def test_a_thousand_streams_share_a_few_connections_and_free_them(stack):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    redis, client = stack.redis.client, stack.client()
    job_ids = [job.id for job in client.submit_many(questions(1000)).jobs()]
    before = redis.info()["total_connections_received"]
    api = serve(stack)

    with ExitStack() as opened:

        def get(path):
            connection = socket.create_connection(("127.0.0.1", api.port), timeout=90)
            connection.sendall(
                f"GET /v1/checks/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
            return opened.enter_context(connection)

        streams = [get(f"{job_id}/events") for job_id in job_ids]
        for stream, job_id in zip(streams, job_ids, strict=True):
            assert job_id.encode() in read_until(stream, b'"starting"')
        for _ in range(20):
            get(f"{job_ids[-1]}?wait=300")
        wait_until(lambda: held(api) == 1020 and len(redis.pubsub_channels()) == 1000)

        client.store.stop(job_ids[:500], erase=False)
        for stream in streams[:500]:
            assert b'"cancelled"' in read_until(stream, b"\r\n0\r\n\r\n")
        wait_until(lambda: held(api) == 520)

    wait_until(lambda: held(api) == 0 and not redis.pubsub_channels())
    assert redis.info()["total_connections_received"] - before <= 9
    wait_until(lambda: psutil.Process(api.process.pid).num_fds() < 50)
    assert "ERROR" not in api.process.output


def test_streams_and_waits_carry_on_through_a_redis_restart(stack):
    api = serve(stack, stream_keepalive=0.05)
    path = submit(api)
    with ThreadPoolExecutor() as pool, api.stream("GET", f"{path}/events") as stream:
        waiting = pool.submit(api.get, path, params={"wait": 80})
        lines = stream.iter_lines()
        first = next(events_in(lines))
        wait_until(lambda: held(api) == 2)
        stack.redis.kill()
        problem(api.get("/healthz"), 503)
        stack.redis.start()
        stack.worker()

        assert [event["id"] for event in (first, *events_in(lines))] == list(range(1, 12))
        assert waiting.result().json()["result"]["verdict"] == "consistent"


def test_deleting_a_check_or_stopping_the_server_ends_what_is_open(stack):
    api = serve(stack)
    doomed, kept = submit(api), submit(api)
    with ThreadPoolExecutor(4) as pool:
        ends = [f"{path}{end}" for path in (doomed, kept) for end in ("/events", "?wait=300")]
        answers = [pool.submit(api.get, end) for end in ends]
        wait_until(lambda: held(api) == 4)

        api.delete(doomed)
        assert answers[0].result().status_code == 200
        problem(answers[1].result(), 404)
        api.process.signal(signal.SIGTERM)

        assert [event["stage"] for event in events_in(answers[2].result().iter_lines())] == [
            "starting"
        ]
        assert answers[3].result().json()["status"] == "queued"
    assert api.process.wait() == 0
    assert "ERROR" not in api.process.output  # As uvicorn logs when it has to cut requests off.
