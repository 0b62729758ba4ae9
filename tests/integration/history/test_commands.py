"""`pas2 up` with no set-up, and `pas2 projects`."""

import json
import os
import re
import signal
import stat
from contextlib import closing

import pytest

from pas2 import Client
from pas2_core.history import Filter, History
from pas2_core.jobs.archive import Archive
from pas2_core.jobs.submitting import BudgetSpent
from tests.support.checks import questions
from tests.support.serving import http_client, submit
from tests.support.stack import wait_until


def start(stack):
    up = stack.spawn("up", "--workers", 1, "--port", 0, "--flower-port", 0).wait_for("PAS2 is up")
    port, token = re.search(r"Dashboard +http://127.0.0.1:(\d+)/#token=(\w+)", up.output).groups()
    return up, port, token


def bearing(port, token):
    return http_client(port, {"authorization": f"Bearer {token}"})


def listed(api):
    return [check["id"] for check in api.get("/v1/checks").raise_for_status().json()["checks"]]


def test_up_keeps_a_history_and_projects_with_no_set_up(stack):
    stack.configure(redis_url=None)
    up, port, token = start(stack)
    made = json.loads(stack.run("projects", "add", "shop", "--json").stdout)
    assert list(made) == ["name", "token"]
    anyone, admin, shop = http_client(port), bearing(port, token), bearing(port, made["token"])
    own, other = submit(shop)[-32:], submit(anyone)[-32:]
    wait_until(lambda: sorted(listed(admin)) == sorted([own, other]))
    assert listed(shop) == [own]
    assert anyone.get(f"/v1/checks/{other}").status_code == 200
    assert anyone.get("/v1/checks").status_code in (401, 403)
    for name in ("history.sqlite", "dashboard-token"):
        assert stat.S_IMODE((stack.folder / "data" / name).stat().st_mode) == 0o600

    os.killpg(up.pid, signal.SIGINT)
    assert up.wait() == 0 and "Traceback" not in up.output
    _, port, same = start(stack)
    assert (same, len(listed(bearing(port, token)))) == (token, 2)


def test_projects_are_listed_changed_rotated_and_removed(stack, tmp_path):
    def projects(*arguments):
        return stack.run("projects", *arguments)

    assert "PAS2_DATABASE_URL" in projects("list").stderr
    stack.configure(database_url=f"sqlite:///{tmp_path}/history.sqlite")
    first = projects("add", "shop", "--daily-budget", "$2.5", "--models", "a:b, c:d").stdout.strip()
    assert projects("list").stdout == "shop: $2.5 a day; only a:b, c:d; spent $0.00 today\n"
    projects("set", "shop", "--models", "none", "--max-backlog", "1000")
    [shop] = json.loads(projects("list", "--json").stdout)
    assert (shop["max_backlog"], shop["daily_budget"], shop["models"]) == (1000, 2.5, None)
    assert json.loads(projects("rotate", "shop", "--json").stdout)["token"] != first
    for wrong in (["add", "shop"], ["set", "shop"], ["set", "shop", "--max-backlog", "lots"]):
        ran = projects(*wrong)
        assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert [projects("remove", "shop").returncode for _ in range(2)] == [0, 2]


def test_a_spent_budget_holds_the_projects_waiting_jobs(stack, tmp_path):
    stack.configure(database_url=f"sqlite:///{tmp_path}/history.sqlite")
    stack.run("projects", "add", "default", "--daily-budget", "0.000001")
    worker, client = stack.worker(), stack.client()
    stack.run("pause")
    paid, held = client.submit("Why?"), client.submit("And then?", lane="bulk")
    cost = paid.result(60).usage.cost
    paid.delete()
    worker.wait_for("has spent its daily budget")
    [project] = json.loads(stack.run("projects", "list", "--json").stdout)
    assert project["spent_today"] == pytest.approx(cost)

    stack.run("resume")
    with pytest.raises(BudgetSpent):
        client.submit("And now?")
    assert "daily budget" in stack.run("status").stdout
    assert held.status() == "queued"
    stack.run("projects", "set", "default", "--daily-budget", "none")
    assert held.result(60).verdict == "consistent"


def test_one_projects_backlog_does_not_starve_anothers(stack):
    url, settings = stack.env["PAS2_REDIS_URL"], stack.settings()
    with Client(url, settings=settings, project="large") as large:
        backlog = large.submit_many(questions(300))
        with Client(url, settings=settings, project="small") as small:
            few = small.submit_many(questions(2))
            worker = stack.worker(concurrency=4)
            assert len(list(few.results())) == 2
        worker.kill()
        assert backlog.counts().pending > 200


def test_a_batch_is_archived_only_when_asked_and_freeing_is_no_delete(stack, tmp_path):
    stack.configure(database_url=f"sqlite:///{tmp_path}/history.sqlite")
    stack.worker()
    (stack.folder / "in.csv").write_text("query\nWhy?\nHow?\n")
    for name, flags in {"plain": [], "kept": ["--keep-history"]}.items():
        ran = stack.run("batch", "in.csv", "-o", f"{name}.jsonl", "--tag", f"run={name}", *flags)
        assert ran.returncode == 0, ran.stderr
    redis = stack.redis.client
    wait_until(lambda: not redis.xlen("pas2:archive:ended") and not redis.keys("*:freed:*"))
    assert redis.keys("pas2:job:*") == []
    with closing(History(stack.env["PAS2_DATABASE_URL"], Archive(stack.client().link))) as history:
        found = history.list(Filter()).checks
    assert sorted((check.tags["run"], check.result.original_query) for check in found) == [
        ("kept", "How?"),
        ("kept", "Why?"),
    ]
