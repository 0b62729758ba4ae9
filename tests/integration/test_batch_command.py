"""`pas2 batch` against a running worker."""

import csv
import json
import os
import pty
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.support.simulator import Reply, answer_to, error
from tests.support.stack import PAS2, wait_until


class Files:
    def __init__(self, fleet, folder):
        self.fleet, self.source, self.out = fleet, folder / "in.csv", folder / "out.jsonl"
        self.command = ("batch", self.source, "-o", self.out)

    def ask(self, count):
        questions = [f"What is thing {n}?" for n in range(1, count + 1)]
        self.source.write_text("\n".join(["question", *questions]))
        return questions

    def run(self, *options, **settings):
        return self.fleet.run(*self.command, *options, **settings)

    def summary(self, *options, status=0):
        done = self.run("--json", *options)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def rows(self):
        text = self.out.read_text() if self.out.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.fixture
def files(fleet, tmp_path):
    return Files(fleet, tmp_path)


def test_every_row_comes_out_in_order_with_its_own_result(fleet, files):
    files.source.write_text(
        "ID;Question;answer\n007;Why?;gold\n007;Why?;\n;Who did invent it?;x\nbad;;y\n"
        f"long;{'w' * 9000};z\nlast;How?;\n",
        "utf-16",
    )
    done = files.run("--json")
    rows = files.rows()
    assert [(row["id"], row["verdict"]) for row in rows] == [
        ("007", "consistent"),
        ("007", "consistent"),
        ("3", "hallucination"),
        ("bad", "inconclusive"),
        ("long", "inconclusive"),
        ("last", "consistent"),
    ]
    assert (rows[0]["original_response"], rows[0]["input"]) == (
        answer_to("Why?"),
        {"answer": "gold"},
    )
    assert {row["format_version"] for row in rows} == {1}
    assert rows[3]["error"]["message"].startswith("Line 5: query: is empty")
    assert "Line 5: query: is empty" in done.stderr
    assert "Line 6: query: has 9,000 characters" in done.stderr
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["done"], summary["failures"]) == (1, 6, {"invalid_row": 2})
    assert summary["cost"] == pytest.approx(sum(row["usage"]["cost"] for row in rows))
    assert len(fleet.provider.calls) == 4 * 6
    assert fleet.client().store.peek([rows[0]["job_id"]]) == [None]

    before = files.out.read_bytes()
    assert files.run().returncode == 1
    assert (files.out.read_bytes(), len(fleet.provider.calls)) == (before, 4 * 6)


def test_a_csv_output_from_stdin_is_judged_again_by_the_judge_alone(fleet, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.jsonl"
    done = fleet.run("batch", "-", "-o", first, "-n", 2, stdin="=1+1?\nWho did invent it?\n")
    assert done.returncode == 0, done.stderr
    with first.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["original_query"] for row in rows] == ["'=1+1?", "Who did invent it?"]

    fleet.provider.reset()
    assert fleet.run("batch", first, "-o", second).returncode == 0
    again = [json.loads(line) for line in second.read_text().splitlines()]
    assert [(row["original_query"], row["verdict"], len(row["answers"])) for row in again] == [
        ("=1+1?", "consistent", 3),
        ("Who did invent it?", "hallucination", 3),
    ]
    assert [call.role for call in fleet.provider.calls] == ["judge", "judge"]


def test_retry_failed_redoes_only_the_inconclusive_rows(fleet, files):
    failing = files.ask(4)[1]
    fleet.provider.rule = lambda c: error(400) if (c.role, c.text) == ("judge", failing) else None
    assert files.summary(status=1)["failures"] == {"bad_request": 1}
    before = files.rows()
    fleet.provider.reset()
    summary = files.summary("--retry-failed")
    after = files.rows()
    assert {call.question for call in fleet.provider.calls} == {failing}
    assert [a == b for a, b in zip(before, after, strict=True)] == [True, False, True, True]
    assert after[1]["verdict"] == "consistent"
    assert summary["cost"] == pytest.approx(sum(r["usage"]["cost"] for r in [*after, before[1]]))


def test_a_slow_row_holds_up_no_other_and_a_second_run_is_refused(fleet, files):
    questions, release = files.ask(50), threading.Event()
    fleet.provider.rule = lambda call: Reply(hold=release) if call.text == questions[2] else None
    running = fleet.spawn(*files.command)
    wait_until(lambda: len(fleet.provider.seen("judge")) == 49 and len(files.rows()) == 2)
    second = files.run()
    assert (second.returncode, "Another run" in second.stderr) == (2, True)
    release.set()
    assert running.wait() == 0
    assert [row["original_query"] for row in files.rows()] == questions


def test_a_changed_input_or_model_is_refused(fleet, files):
    files.ask(2)
    files.summary()
    before = files.out.read_bytes()
    other_model = files.run("--target-model", "mistral:other")
    files.source.write_text(files.source.read_text().replace("2", "two"))
    other_input = files.run()
    assert (other_model.returncode, other_input.returncode) == (2, 2)
    assert "is now mistral:other" in other_model.stderr
    assert "Line 3" in other_input.stderr
    assert (files.out.read_bytes(), len(fleet.provider.calls)) == (before, 12)


def test_a_dry_run_counts_the_calls_that_a_pilot_and_the_rest_then_make(fleet, files):
    questions = files.ask(12)
    estimate = files.summary("--dry-run")
    assert (estimate["rows"], estimate["cost"] > 0, estimate["seconds"] > 0) == (12, True, True)
    assert (fleet.provider.calls, [*files.out.parent.iterdir()]) == ([], [files.source])

    pilot = files.summary("--sample", 3)
    assert (len(files.rows()), len(fleet.provider.calls)) == (3, 18)
    whole = files.summary()
    assert [row["original_query"] for row in files.rows()] == questions
    assert len(fleet.provider.calls) == estimate["calls"]
    assert pilot["file_cost"] == pytest.approx(whole["cost"], rel=0.1)


def test_max_cost_counts_earlier_runs_and_stops_a_run_that_can_go_on(fleet, files):
    questions = files.ask(16)
    row_cost = files.summary("--sample", 1)["cost"]
    stopped = files.summary("--max-cost", 10.5 * row_cost, status=1)
    assert (stopped["stopped"], stopped["done"]) == ("max_cost", 10)
    assert len(fleet.provider.calls) == 10 * 6
    assert files.summary("--max-cost", 10.5 * row_cost, status=1)["done"] == 10
    assert files.summary("--max-cost", 17 * row_cost)["done"] == 16
    assert [row["original_query"] for row in files.rows()] == questions
    assert len(fleet.provider.calls) == 16 * 6


def test_an_unknown_price_is_never_zero(fleet, files):
    files.ask(1)
    unpriced = ("--target-model", "mistral:other")
    estimate = files.run("--dry-run", *unpriced).stdout
    assert "Cost: unknown" in estimate
    assert ": 1 call, " in estimate
    refused = files.run("--max-cost", 5, *unpriced)
    assert (refused.returncode, "PAS2_PRICES" in refused.stderr) == (2, True)
    assert (fleet.provider.calls, [*files.out.parent.iterdir()]) == ([], [files.source])
    assert files.summary(*unpriced)["cost"] is None


def test_a_paused_run_says_why_and_a_cancelled_job_is_a_failed_row(fleet, files):
    files.ask(2)
    client = fleet.client()
    client.fleet.pause("lane:bulk", "operator", "Held for the night.")
    try:
        running = fleet.spawn(*files.command).wait_for("Held for the night.")
        [lane] = fleet.redis.client.keys("pas2:queue:*bulk*")
        client.store.cancel(fleet.redis.client.zrange(lane, 0, 0)[0].decode())
    finally:
        client.fleet.resume("lane:bulk")
    assert running.wait() == 1
    assert [row["error"] and row["error"]["code"] for row in files.rows()] == ["cancelled", None]


def test_a_terminal_gets_a_bar_with_the_counts(fleet, files):
    files.source.write_text("question\nWho did invent it?\nWhy?\n")
    ours, theirs = pty.openpty()
    environment = fleet.environment(TERM="xterm", COLUMNS=100)
    with subprocess.Popen([*PAS2, *files.command], env=environment, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    for part in ("2/2 done", "1 flagged", "0 failed", "cost $0.", "rows/", " left", "━"):
        assert part in shown.decode()


@pytest.mark.parametrize(
    "arguments, advice",
    [
        (["in.csv"], "Name the output with -o"),
        (["in.csv", "-o", "in.csv"], "is the input"),
        (["in.csv", "-o", "out.xlsx"], ".jsonl or .csv"),
        (["in.csv", "-o", "no/out.csv"], "does not exist"),
        (["gone.csv", "-o", "out.csv"], "gone.csv cannot be read"),
        (["in.csv", "-o", "out.csv", "--map", "answer=response"], "FIELD=COLUMN"),
        (["in.csv", "-o", "out.csv", "--judge", "openai:nobody"], "the workers offer only"),
    ],
)
def test_bad_usage_is_one_line_and_leaves_nothing(fleet, files, tmp_path, arguments, advice):
    files.ask(1)
    done = fleet.run("batch", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert advice in done.stderr
    assert [*tmp_path.iterdir()] == [files.source]
