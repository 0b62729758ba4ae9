"""The Redis and workers that a command starts for itself."""

import json
import os
import re
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest

from pas2 import Client
from pas2.stack.redis_server import answers, find_server
from pas2_core.errors import SettingsError
from tests.support.checks import holding
from tests.support.stack import wait_until


@pytest.fixture
def alone(stack):
    """No Redis is configured."""
    stack.configure(redis_url=None)
    return stack


def _gone(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return wait_until(lambda: not any(map(lives, processes)))


def _redis_among(processes):
    return next(process for process in processes if process.name().endswith("-server"))


def test_two_commands_at_once_each_get_a_private_stack(alone):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda q: alone.run("check", q, "--json"), ["One?", "Two?"]))

    assert [json.loads(run.stdout)["original_query"] for run in runs] == ["One?", "Two?"]
    assert [run.returncode for run in runs] == [0, 0]


def test_rows_that_bring_their_answers_need_only_the_judges_key(alone):
    row = {"query": "Why?", "response": "A.", "paraphrased_responses": ["A."]}
    (alone.folder / "answered.jsonl").write_text(json.dumps(row))
    (alone.folder / "open.txt").write_text("Why?")
    alone.configure(MISTRAL_API_KEY=None)

    assert alone.run("batch", "answered.jsonl", "-o", "a.jsonl").returncode == 0
    assert "MISTRAL_API_KEY" in alone.run("batch", "open.txt", "-o", "b.jsonl").stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_or_file_outlives_its_command(alone, provider, how):
    holding(provider, "target")
    command = alone.spawn("check", "Why?")
    wait_until(lambda: provider.seen("target"))
    children = command.descendants()
    redis = _redis_among(children)
    folder = Path(redis.cwd())
    assert not redis.net_connections("inet")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    os.killpg(command.pid, how)
    command.wait()
    assert _gone(children)
    assert not folder.exists()
    assert "Traceback" not in command.output


def test_up_serves_heals_stops_cleanly_and_keeps_its_jobs(alone, provider):
    ports = ["--port", 0, "--flower-port", 0]
    up = alone.spawn("up", "--workers", 1, *ports).wait_for("PAS2 is up")
    address = dict(re.findall(r"^(Redis|Flower|HTTP API) +(\S+)$", up.output, re.MULTILINE))
    client = Client(address["Redis"])

    assert httpx2.get(f"{address['Flower']}/healthcheck", trust_env=False).status_code == 200
    assert httpx2.get(f"{address['HTTP API']}/healthz", trust_env=False).status_code == 200
    checked = json.loads(alone.run("check", "Why?", "--json", MISTRAL_API_KEY=None).stdout)
    assert "already running" in alone.run("up", *ports).stderr

    _redis_among(up.descendants()).kill()
    up.wait_for("starting it again")
    wait_until(lambda: answers(client.link))
    assert client.job(checked["job_id"]).status() == "succeeded"
    alone.run("pause")
    waiting = client.submit("Tomorrow?", lane="bulk")

    children = up.descendants()
    os.killpg(up.pid, signal.SIGINT)
    assert up.wait() == 0
    assert _gone(children)
    assert "Traceback" not in up.output

    up = alone.spawn("up", "--workers", 1, *ports).wait_for("PAS2 is up")
    alone.run("resume")
    assert waiting.result(60).verdict == "consistent"
    children = up.descendants()
    up.kill()
    assert _gone(children)


def test_worker_runs_several_processes_and_drains_them(stack):
    command, client = stack.spawn("worker", "--processes", 2), stack.client()
    wait_until(lambda: [worker.state for worker in client.fleet.workers()] == ["ready"] * 2)
    tunables = [child.environ().get("GLIBC_TUNABLES", "") for child in command.descendants()]
    assert sum("tcache_count=0" in each for each in tunables) >= 2

    command.signal(signal.SIGTERM)
    assert command.wait() == 0
    assert not client.fleet.workers()


def test_with_no_server_and_no_way_to_fetch_one_the_error_says_what_to_install(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)

    with pytest.raises(SettingsError, match="Install Redis 7 or Valkey"):
        find_server(tmp_path)
