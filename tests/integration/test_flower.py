"""Flower, in a real browser. Its pages are slow to load, so a test waits on the data behind one."""

import base64
import json

import pytest
from playwright.sync_api import expect

from pas2.stack.services import is_listening
from tests.support.checks import holding
from tests.support.serving import http_client
from tests.support.simulator import error
from tests.support.stack import free_port, wait_until

expect.set_options(timeout=60_000)

LOGIN = {"authorization": f"Basic {base64.b64encode(b'admin:secret').decode()}"}


class Flower:
    def __init__(self, stack, page):
        self._stack, self._page, self.port = stack, page, free_port()
        self.http = http_client(self.port, LOGIN)
        page.set_extra_http_headers(LOGIN)

    def start(self):
        self.process = self._stack.spawn("flower", "--port", self.port, flower_auth="admin:secret")
        channels = self._stack.redis.client.pubsub_channels
        wait_until(lambda: is_listening(self.port) and channels("*celeryev*"))
        return self

    def await_states(self, states):
        """`states` is by the tasks' ids."""
        table = {"draw": 1, "start": 0, "length": 100, "order[0][column]": 0}
        table["columns[0][data]"] = "uuid"

        def known():
            tasks = self.http.get("/tasks/datatable", params=table).json()["data"]
            return {task["uuid"]: task["state"] for task in tasks}

        wait_until(lambda: states.items() <= known().items(), every=0.2)

    def open(self, path, once_it_has=""):
        wait_until(lambda: once_it_has in self.http.get(path).text, every=0.2)
        self._page.goto(f"http://127.0.0.1:{self.port}{path}")


@pytest.fixture
def flower(stack, page):
    return Flower(stack, page).start()


def test_flower_shows_tasks_and_the_broker_but_no_text_and_no_controls(stack, flower, page):
    client, provider = stack.client(), stack.provider
    stack.worker(concurrency=1)
    provider.rule = lambda c: (
        error(400, c.text) if (c.role, c.text) == ("judge", "Zeb fails?") else None
    )
    good, bad = (f"{client.submit(query).id}-judge" for query in ("Zeb works?", "Zeb fails?"))
    flower.await_states({good: "SUCCESS", bad: "FAILURE"})

    assert http_client(flower.port).get("/tasks").status_code == 401
    flower.open("/tasks")
    expect(page.locator("tr", has_text=good)).to_contain_text("consistent")
    expect(page.locator("tr", has_text=bad)).to_contain_text("bad_request")
    for name, count in {"pas2.paraphrase": 2, "pas2.respond": 8, "pas2.judge": 2}.items():
        expect(page.locator("tr", has_text=name)).to_have_count(count)
    assert "Zeb" not in page.content()
    flower.open(f"/task/{bad}")
    assert "CheckFailed('bad_request')" in page.inner_text("body")
    assert "Zeb" not in page.content()

    # One thread is busy, so three messages wait at the bulk lane's priority.
    hold = holding(provider, "target")
    job = client.submit("Waiting?", lane="bulk")
    wait_until(lambda: provider.seen("target", "Waiting?"))

    def waiting_messages():
        flower.open("/broker", once_it_has="checks.v1")
        return page.locator("tr", has_text="checks.v1").inner_text().split()[1]

    wait_until(lambda: waiting_messages() == "3")
    assert stack.redis.url not in page.content()

    flower.open(f"/task/{job.id}", once_it_has="STARTED")
    page.locator("tr", has_text="STARTED").get_by_role("link").click()
    expect(page.get_by_text("This task is a step of the job")).to_be_visible()
    expect(page.get_by_role("button", name="Terminate")).to_have_count(0)
    [worker] = client.fleet.workers()
    flower.open(f"/worker/{worker.name}", once_it_has="Worker pool options")
    expect(page.get_by_role("button", name="Grow")).to_have_count(0)
    hold.set()


def test_failures_outlast_flower_and_lead_to_their_job(stack, flower, page):
    stack.worker()
    stack.provider.rule = lambda call: error(400) if call.role == "judge" else None
    (stack.folder / "in.csv").write_text("question\nWill this row fail?\n")
    stack.run("batch", "in.csv", "-o", "out.jsonl")
    freed = json.loads((stack.folder / "out.jsonl").read_text())["job_id"]
    wait_until(lambda: stack.redis.client.exists("pas2:flower:failures"))

    flower.process.kill()
    (stack.folder / "in.csv").write_text("question\nWill this row fail unheard?\n")
    stack.run("batch", "in.csv", "-o", "later.jsonl")
    later = json.loads((stack.folder / "later.jsonl").read_text())["job_id"]
    unheard = stack.client().submit("Does this fail while Flower is down?")
    assert unheard.result(60).verdict == "inconclusive"
    flower.start().await_states({f"{id}-judge": "FAILURE" for id in (freed, later, unheard.id)})
    flower.open("/tasks?state=FAILURE")
    expect(page.locator("tr", has_text="FAILURE")).to_contain_text(["bad_request"] * 3)
    for words, found in ("timeout", 0), ("bad_request", 3):
        page.get_by_role("searchbox").fill(words)
        expect(page.locator("tr", has_text="FAILURE")).to_have_count(found)

    flower.open(f"/task/{freed}-judge")
    page.get_by_role("link", name=freed, exact=True).click()
    expect(page.locator("tbody tr")).to_contain_text(["bad_request"])
    expect(page.locator("main")).to_contain_text("the row of the output file with this job_id")


def test_flower_needs_a_login_off_loopback(stack):
    done = stack.run("flower", "--host", "0.0.0.0")
    assert done.returncode == 2
    assert "PAS2_FLOWER_AUTH" in done.stderr
