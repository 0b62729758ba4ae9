"""However a batch stops, the same command finishes it, and pays for no finished row again."""

import json
import signal
import sys
import threading
from collections import Counter

import pytest

from tests.support.simulator import Reply
from tests.support.stack import PAS2, wait_until

QUESTIONS = [f"What is thing {n}?" for n in range(1, 17)]
FINISHED, HELD = QUESTIONS[:4], QUESTIONS[4:]


class Batch:
    """A run whose first rows finish, and whose other rows hang in the judge until `release`."""

    def __init__(self, stack, folder):
        self.stack, self.out, self.release = stack, folder / "out.jsonl", threading.Event()
        (folder / "in.txt").write_text("\n".join(QUESTIONS))
        self.command = ("batch", folder / "in.txt", "-o", self.out)
        stack.provider.rule = self._rule

    def _rule(self, call):
        return Reply(hold=self.release) if call.role == "judge" and call.text in HELD else None

    def start(self, *options, **settings):
        running = self.stack.spawn(*self.command, *options, **settings)
        wait_until(
            lambda: self.written() == FINISHED and len(self.calls("judge")) == len(QUESTIONS)
        )
        return running

    def finish(self, **settings):
        self.release.set()
        done = self.stack.run(*self.command, "--json", **settings)
        assert done.returncode == 0, done.stderr
        assert self.written() == QUESTIONS
        return json.loads(done.stdout)

    def written(self):
        lines = self.out.read_text().split("\n")[:-1] if self.out.exists() else []
        return [json.loads(line)["original_query"] for line in lines]

    def calls(self, role=None):
        return Counter(call.question for call in self.stack.provider.seen(role))

    def paid_twice(self):
        return {question for question, calls in self.calls().items() if calls > 6}


@pytest.mark.parametrize(
    "number, status", [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_after_a_signal_the_jobs_in_flight_are_picked_up(fleet, tmp_path, number, status):
    batch = Batch(fleet, tmp_path)
    running = batch.start()
    running.signal(number)
    assert running.wait() == status
    assert number == signal.SIGKILL or "Run the same command" in running.output
    assert batch.finish()["presumed_cost"] == 0
    assert batch.paid_twice() == set()


def test_kills_at_any_moment_lose_and_repeat_nothing(fleet, tmp_path):
    questions = [f"What is thing {n}?" for n in range(80)]
    (source := tmp_path / "in.txt").write_text("\n".join(questions))
    command = ("batch", source, "-o", out := tmp_path / "out.jsonl")
    for calls in (1, 200, 400):
        running = fleet.spawn(*command)
        wait_until(lambda: len(fleet.provider.calls) >= calls, every=0.002)  # noqa: B023
        running.kill()
    assert fleet.run(*command).returncode == 0
    assert [json.loads(row)["original_query"] for row in out.read_text().splitlines()] == questions
    assert len(fleet.provider.calls) == 80 * 6


def test_after_a_full_disk_nothing_is_repeated(fleet, tmp_path):
    """A limit on the size of files fails writes as a full disk does, and needs no root."""
    batch = Batch(fleet, tmp_path)
    batch.release.set()
    limited = (
        "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)); "
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    running = fleet.spawn(*batch.command, command=[sys.executable, "-c", limited, *PAS2])
    assert running.wait() == 2
    assert "cannot be written" in running.output.splitlines()[-1]
    assert fleet.provider.calls
    batch.finish()
    assert batch.paid_twice() == set()


def test_a_run_waits_out_a_redis_restart(stack, tmp_path):
    stack.worker()
    batch = Batch(stack, tmp_path)
    running = batch.start()
    stack.redis.kill()
    running.wait_for("cannot be reached")
    stack.redis.start()
    batch.release.set()
    assert running.wait() == 0
    assert (batch.written(), batch.paid_twice()) == (QUESTIONS, set())


def test_after_redis_is_lost_for_good_only_the_jobs_in_flight_are_repeated(stack, tmp_path):
    worker = stack.worker()
    batch = Batch(stack, tmp_path)
    running = batch.start("--redis-wait", 0.5)
    stack.redis.kill()
    worker.kill()
    assert running.wait() == 2
    assert running.output.rstrip().endswith("Run the same command to go on.")
    summary = batch.finish(redis_url=None)  # On a Redis and a worker of the command's own.
    assert batch.paid_twice() == set(HELD)
    assert summary["presumed_cost"] == pytest.approx(summary["cost"] * 12 / 16, rel=0.1)


def test_a_run_with_its_own_worker_does_not_wait_on_a_wrong_key(stack, tmp_path):
    batch = Batch(stack, tmp_path)
    done = stack.run(*batch.command, redis_url=None, MISTRAL_API_KEY="wrong")
    assert done.returncode == 2
    assert "MISTRAL_API_KEY" in done.stderr.splitlines()[-1]
    batch.finish(redis_url=None)
