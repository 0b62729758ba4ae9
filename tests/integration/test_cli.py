"""`pas2 check` and the operators' commands, on a running fleet."""

import json
import os
import pty
import subprocess

import pytest

from pas2 import CheckResult
from tests.support.checks import holding
from tests.support.simulator import Reply, error
from tests.support.stack import PAS2, free_port, wait_until


def test_check_shows_the_verdict_the_answers_and_the_conflict(fleet):
    done = fleet.run("check", "When did they invent ink?", "-n", 2, MISTRAL_API_KEY=None)

    assert done.returncode == 0
    assert done.stdout.startswith("HALLUCINATION")
    assert any(line.count("It was in") == 3 for line in done.stdout.splitlines())
    assert "Conflicting facts" in done.stdout
    assert "Answer 3 of 3" in done.stderr


def test_json_is_one_result_and_a_failure_exits_with_1(fleet):
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    done = fleet.run("check", "-", "--json", "--response", "Mine.", stdin="Où est Besançon ?\n")

    result = CheckResult.model_validate_json(done.stdout)
    assert (done.returncode, result.verdict) == (1, "inconclusive")
    assert (result.original_query, result.original_response) == ("Où est Besançon ?", "Mine.")


@pytest.mark.parametrize(
    ("lost", "line"),
    [
        (("Why", "(a)", "(b)"), "The original answer was lost."),
        (("(a)", "(b)"), "Warning: Answers 1 and 2 were lost, and left out."),
        (("(b)",), "Warning: Answer 2 was lost, and left out."),
    ],
)
def test_the_cause_of_lost_answers_is_shown_once(fleet, lost, line):
    fleet.provider.rule = lambda call: (
        error(400, "Zanzibar")
        if call.role == "target" and any(word in call.text for word in lost)
        else None
    )
    shown = fleet.run("check", "Why?").stdout

    assert line in shown
    assert shown.count("Zanzibar") == 1


def test_a_grounded_check_needs_no_key_and_shows_each_claim_beside_its_evidence(fleet):
    done = fleet.run(
        *("check", "Can I get a refund?", "--method", "grounding", "--judge", "facts"),
        *("--context", "Annual plans can be refunded within 30 days."),
        *("--response", "Hi! Annual plans can be refunded within 60 days. You get a $50 credit."),
        redis_url=None,
        MISTRAL_API_KEY=None,
        OPENAI_API_KEY=None,
    )

    assert done.returncode == 0, done.stderr
    assert [" ".join(line.split()) for line in done.stdout.splitlines()[3:7]] == [
        "contradicted Annual plans can be refunded within 60 days.",
        "wrong_figure: The answer says 60 days, and passage 1 says 30 days.",
        "passage 1: Annual plans can be refunded within 30 days.",
        "unsupported You get a $50 credit.",
    ]
    assert not fleet.provider.calls


def test_a_conversation_is_read_from_a_file_and_tags_come_back(fleet, tmp_path):
    turns = [("user", "Who wrote Dune?"), ("assistant", "Frank Herbert."), ("user", "When?")]
    path = tmp_path / "chat.json"
    path.write_text(json.dumps([{"role": role, "content": text} for role, text in turns]))
    done = fleet.run(
        "check",
        "--messages",
        path,
        "--tag",
        "release=2.4",
        "-n",
        1,
        "--max-paraphrases",
        2,
        "--json",
    )

    result = CheckResult.model_validate_json(done.stdout)
    assert (result.original_query, result.tags) == ("When?", {"release": "2.4"})


def test_a_waiting_check_says_what_holds_it_back(fleet):
    assert fleet.run("pause", "interactive").returncode == 0
    try:
        done = fleet.run("check", "Why?", "--timeout", 1)
    finally:
        fleet.run("resume", "interactive")

    assert done.returncode == 1
    assert "Waiting. The interactive lane has been paused" in done.stderr


def test_on_a_terminal_there_is_a_bar_and_answers_stay_text(fleet):
    hostile = "[red]x[/red] \x1b]0;title\x07 :smile:"
    fleet.provider.rule = lambda call: Reply(content=hostile) if call.role == "target" else None
    ours, theirs = pty.openpty()
    env = fleet.environment(TERM="xterm", COLUMNS=200)
    process = subprocess.Popen([*PAS2, "check", "Why?"], env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
        raise OSError  # Linux ends a terminal's output with an error, and macOS does not.

    assert process.wait() == 0
    assert "━" in shown.decode()
    assert b"[red]x[/red]" in shown and b":smile:" in shown
    assert b"\x1b]0;" not in shown


@pytest.mark.parametrize(
    ("arguments", "settings", "advice"),
    [
        ([" "], {}, "query: is empty"),
        (["x" * 9000], {}, "PAS2_MAX_QUERY_CHARS"),
        (["Why?", "-n", 0], {}, "from 1 to 20"),
        (["Why?", "-n", "many"], {}, "not a valid integer"),
        (["Why?", "--history", "["], {}, "--history"),
        ([], {}, "Give a QUESTION"),
        (["--messages", "missing.json"], {}, "nor a file"),
        (["Why?", "--messages", '[{"role": "user", "content": "How?"}]'], {}, "messages"),
        (["Why?", "--max-paraphrases", 2], {}, "Add -n 1"),
        (["Why?", "--tag", "release"], {}, "NAME=VALUE"),
        (["Why?", "--local"], {}, "PAS2_ALLOWED_MODELS"),
        (["Why?"], {"redis_url": None, "judge_model": "acme:x"}, "PAS2_ENDPOINT_ACME_URL"),
        (["Why?"], {"redis_url": None, "OPENAI_API_KEY": None}, "OPENAI_API_KEY"),
        (["Why?"], {"redis_url": "closed"}, "cannot be reached"),
        (["Why?"], {"redis_url": "http://x"}, "PAS2_REDIS_URL"),
        (["Why?"], {"mistral_rpm": "lots"}, "PAS2_MISTRAL_RPM"),
        (["Why?"], {"prefix": "nobody"}, "No worker is running"),
    ],
)
def test_bad_input_gets_one_line_that_says_what_to_do(fleet, arguments, settings, advice):
    if settings.get("redis_url") == "closed":
        settings = {"redis_url": f"redis://127.0.0.1:{free_port()}"}
    done = fleet.run("check", *arguments, **settings)

    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr
    assert done.stderr.count("\n") == 1
    assert not fleet.provider.calls


def test_a_listed_job_has_one_line(fleet):
    job = fleet.client().submit("Who wrote Dune?", response="Isaac Asimov.")
    job.result(60)
    rows = [line.split()[:4] for line in fleet.run("jobs", "list").stdout.splitlines()]
    assert [job.id, "succeeded", "interactive", "hallucination"] in rows


def test_jobs_are_listed_shown_and_retried_by_the_id_that_flower_shows(fleet):
    fleet.provider.rule = lambda call: error(400) if call.role == "judge" else None
    job = fleet.client().submit("Why?")
    job.result(60)
    task_id = f"{job.id}-judge"

    assert job.id in fleet.run("jobs", "list", "--status", "failed").stdout
    status = json.loads(fleet.run("status", "--json").stdout)
    assert status["recent_failures"][0].items() >= {"id": job.id, "error": "bad_request"}.items()
    assert "INCONCLUSIVE" in fleet.run("jobs", "show", task_id).stdout

    fleet.provider.reset()
    assert fleet.run("jobs", "retry", task_id).returncode == 0
    assert job.result(60).verdict == "consistent"
    assert fleet.run("jobs", "retry", task_id).returncode == 2
    assert json.loads(fleet.run("jobs", "show", job.id, "--json").stdout)["status"] == "succeeded"


def test_jobs_are_cancelled_and_deleted(fleet):
    hold, job = holding(fleet.provider, "paraphrase"), fleet.client().submit("Why?")

    assert fleet.run("jobs", "cancel", "0" * 32, job.id).returncode == 2
    assert job.status() == "cancelled"
    assert fleet.run("jobs", "delete", job.id).returncode == 0
    assert "There is no job" in fleet.run("jobs", "show", job.id).stderr
    hold.set()


def test_status_shows_workers_backlog_throughput_and_pauses(fleet):
    client = fleet.client()
    client.submit("Why?").result(60)
    fleet.run("pause")
    waiting = client.submit("Later?", lane="bulk")
    wait_until(lambda: client.inspector.overview().lanes["interactive"].checks_per_minute)

    status = json.loads(fleet.run("status", "--json").stdout)
    assert [worker["threads"] for worker in status["workers"]] == [400]
    assert status["lanes"]["bulk"]["waiting"] == 1
    assert status["providers"]["mistral"]["requests_per_minute"] >= 5
    assert "The bulk lane has been paused" in fleet.run("status").stdout
    assert fleet.run("status", "--here").returncode == 0
    fleet.run("resume")
    assert waiting.result(60).verdict == "consistent"


def test_doctor_passes_a_healthy_fleet_and_spends_nothing(fleet):
    done = fleet.run("doctor", "--json")

    assert {finding["level"] for finding in json.loads(done.stdout)} == {"ok"}, done.stdout
    assert (done.returncode, fleet.provider.calls) == (0, [])


def test_doctor_names_each_fault(stack, provider):
    for name, value in {"appendonly": "no", "maxmemory-policy": "allkeys-lru"}.items():
        stack.redis.client.config_set(name, value)
    provider.models = {"mistral-large-latest": "2999-01-01", "gpt-6-luna": "2001-01-01"}
    done = stack.run("doctor", allowed_models="mistral:missing")

    assert done.returncode == 1
    for said in ("appendonly yes", "noeviction", "No worker", "2999-01-01", "passed", "not list"):
        assert said in done.stdout
    assert "refused the key" in stack.run("doctor", OPENAI_API_KEY="wrong").stdout
