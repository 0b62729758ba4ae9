"""Results posted to receivers on loopback."""

import base64
import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

import pas2
from pas2_core.jobs.webhooks import is_allowed
from tests.support.simulator import error
from tests.support.stack import wait_until
from workers.duties import webhooks

SECRET = "whsec_" + base64.b64encode(b"a secret for these tests").decode()
QUESTION = "Où est 😀?"
#: Takes no model call.
CHEAP = {"response": "Yes.", "paraphrased_responses": ["Yes."], "judge_model": "facts"}


class Receiver(ThreadingHTTPServer):
    """`/hooks/500,0,200` answers its first post with 500, drops the second, and takes the third."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks"
        self.posts = defaultdict(list)
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        statuses = self.path.removeprefix("/hooks/").partition("?")[0].split(",")
        posts = self.server.posts[self.path.removeprefix("/hooks/")]
        posts.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
        self.server.awake.wait(100)
        if statuses == ["drip"]:
            self.drip()
        elif status := int(statuses[min(len(posts), len(statuses)) - 1]):
            self.send_response_only(status)
            self.send_header("location", "/hooks/200?redirected")
            if status == 429:
                self.send_header("retry-after", "120")
            self.end_headers()

    def drip(self):
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nx-padding: ")
            for _ in range(6000):
                self.wfile.write(b"x")
                time.sleep(0.05)


@pytest.fixture(scope="module")
def receivers():
    both = Receiver(), Receiver()
    yield both
    for receiver in both:
        receiver.awake.set()
        receiver.shutdown()
        receiver.server_close()


@pytest.fixture(scope="module")
def hooked(shared_fleet, receivers):
    """The fleet, with its worker replaced by one that posts."""
    shared_fleet.processes[0].kill()
    allowed = ",".join(receiver.url for receiver in receivers)
    shared_fleet.worker(webhook_allow=allowed, webhook_secret=SECRET, NO_PROXY="127.0.0.1")
    return shared_fleet


@pytest.fixture
def client(hooked, fleet):
    with hooked.client() as made:
        yield made


def settled(client, job):
    def state():
        found = client.inspector.summaries([job.id])[0].webhook
        return found if found != "pending" and not found.startswith("retrying") else None

    return wait_until(state)


def test_the_result_is_posted_with_a_signature(client, receivers):
    job = client.submit(QUESTION, callback_url=f"{receivers[0].url}/204?user=7", metadata={"a": 1})

    assert settled(client, job) == "delivered"
    [(body, headers)] = receivers[0].posts["204?user=7"]
    assert Webhook(SECRET).verify(body, headers) == json.loads(job.result().model_dump_json())
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body.replace(b"consistent", b"refused"), headers)


def test_a_failed_check_is_posted_too(client, fleet, receivers):
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    settled(client, client.submit(QUESTION, callback_url=f"{receivers[0].url}/202"))

    assert json.loads(receivers[0].posts["202"][0][0])["verdict"] == "inconclusive"


def test_failures_are_retried_under_one_id_and_no_redirect_is_followed(client, receivers):
    receiver, paths = receivers[0], ["500,200", "0,200", "307,200", "410"]
    jobs = [client.submit(QUESTION, callback_url=f"{receiver.url}/{p}", **CHEAP) for p in paths]

    assert [settled(client, job) for job in jobs] == [*["delivered"] * 3, "given up after HTTP 410"]
    assert [len(receiver.posts[path]) for path in paths] == [2, 2, 2, 1]
    assert len({headers["webhook-id"] for _, headers in receiver.posts["500,200"]}) == 1
    assert "200?redirected" not in receiver.posts


def test_a_slow_receiver_delays_no_check_and_no_other_receiver(client, receivers):
    quick, slow = receivers
    slow.awake.clear()
    batch = client.submit_many([QUESTION] * 70, callback_url=f"{slow.url}/200", **CHEAP)
    assert len(list(batch.results(60))) == 70

    other = client.submit(QUESTION, callback_url=f"{quick.url}/201")
    assert settled(client, other) == "delivered"
    slow.awake.set()
    assert {settled(client, job) for job in batch.jobs()} == {"delivered"}
    assert {json.loads(body)["job_id"] for body, _ in slow.posts["200"]} == {
        job.id for job in batch.jobs()
    }


def test_a_receiver_that_drips_its_reply_is_cut_off(receivers, monkeypatch):
    monkeypatch.setattr(webhooks, "_TIMEOUT", 0.5)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    sender = webhooks.Sender(pas2.Settings(_env_file=None, webhook_secret=SECRET))

    assert "Timeout" in sender.post(f"{receivers[0].url}/drip", "id", b"{}")[0]


def test_a_delivery_is_left_to_the_worker_that_allows_its_address(stack, receivers):
    stack.configure(webhook_secret=SECRET, NO_PROXY="127.0.0.1")
    for worker in [stack.worker(webhook_allow=receiver.url) for receiver in receivers]:
        worker.wait_for("settings differ: PAS2_WEBHOOK_ALLOW")
    client = stack.client()
    wait_until(lambda: len(client.fleet.profile(max_age=0).webhook_allow) == 2)
    jobs = [
        client.submit(QUESTION, callback_url=f"{receiver.url}/202?mixed", **CHEAP)
        for receiver in receivers * 15
    ]

    assert {settled(client, job) for job in jobs} == {"delivered"}
    assert [len(receiver.posts["202?mixed"]) for receiver in receivers] == [15, 15]


def test_deleting_a_job_stops_its_retries(client, fleet, receivers):
    job = client.submit(QUESTION, callback_url=f"{receivers[0].url}/503", **CHEAP)
    wait_until(lambda: receivers[0].posts["503"])
    job.delete()

    assert fleet.redis.client.zscore("pas2:webhooks", job.id) is None


def test_a_url_that_is_not_listed_is_refused_by_producer_and_worker(client, receivers):
    url = receivers[0].url.replace("/hooks", "/admin")
    with pytest.raises(ValueError, match="callback_url"):
        client.submit(QUESTION, callback_url=url)

    unchecked = client.store.submit(pas2.CheckRequest(query=QUESTION, callback_url=url, **CHEAP))
    assert settled(client, client.job(unchecked)) == "not allowed"
    assert "/admin" not in receivers[0].posts


def test_a_delivery_is_sent_again_when_its_lease_lapses(client, fleet, receivers):
    receiver = receivers[1]
    receiver.awake.clear()
    job = client.submit(QUESTION, callback_url=f"{receiver.url}/203", **CHEAP)
    wait_until(lambda: receiver.posts["203"])

    assert fleet.redis.client.zadd("pas2:webhooks", {job.id: 0}, xx=True, ch=True) == 1
    wait_until(lambda: len(receiver.posts["203"]) == 2)
    receiver.awake.set()
    assert settled(client, job) == "delivered"
    assert len({headers["webhook-id"] for _, headers in receiver.posts["203"]}) == 1


def test_a_worker_does_not_start_without_a_secret(stack, receivers):
    ended = stack.run("worker", webhook_allow=receivers[0].url)

    assert ended.returncode == 2
    assert "PAS2_WEBHOOK_SECRET" in ended.stderr


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://app.example/hooks", True),
        ("https://APP.example:443/hooks/a?b=c", True),
        ("http://app.example/hooks", False),
        ("https://app.example:444/hooks", False),
        ("https://app.example:99999/hooks", False),
        ("https://app.example.other.example/hooks", False),
        ("https://app.example@other.example/hooks", False),
        ("https://other.example\\@app.example/hooks", False),
        ("https://app.example/hooks-admin", False),
        ("https://app.example/hooks/../admin", False),
        ("https://app.example/hooks/%2e%2e/admin", False),
        ("https://app.example/hooks/a\r\nb", False),
        ("https://[app.example/hooks", False),
        ("", False),
    ],
)
def test_a_prefix_is_compared_part_by_part(url, allowed):
    assert is_allowed(url, ["https://app.example/hooks/"]) is allowed


def test_during_a_rotation_both_secrets_sign_and_retry_after_is_heard(receivers):
    newer = "whsec_" + base64.b64encode(b"another secret, of 32 bytes here").decode()
    sender = webhooks.Sender(pas2.Settings.load(webhook_secret=f"{SECRET}, {newer}"))

    assert sender.post(f"{receivers[0].url}/429", "id", b"{}") == ("HTTP 429", 120)
    [(body, headers)] = receivers[0].posts["429"]
    assert [Webhook(each).verify(body, headers) for each in (SECRET, newer)] == [{}, {}]


def test_a_secret_of_under_24_bytes_is_refused():
    short = "whsec_" + base64.b64encode(b"x" * 23).decode()
    with pytest.raises(ValueError, match="24 or more"):
        webhooks.Sender(pas2.Settings.load(webhook_secret=short))
