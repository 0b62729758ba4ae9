"""`pas2 batch` on users' own logs, with the options that say how rows are asked and judged."""

import json
import sqlite3
from contextlib import closing

import pytest

from pas2.batch.read_back import read_results
from tests.support.application import Application

QUESTION, PASSAGE = "How long is the warranty?", "The warranty is 24 months."
RIGHT, WRONG = "The warranty is 24 months.", "The warranty is 99 years."
GROUNDING = ("--method", "grounding", "--judge", "facts")
NO_KEYS = {f"{hf}{name}_API_KEY": None for hf in ("", "HF_") for name in ("MISTRAL", "OPENAI")}


@pytest.fixture
def batch(fleet, tmp_path):
    """Runs on a list of rows or on an earlier output. The result has the output's `rows`."""

    def batch(source, *options, out="out.jsonl", status=0, **settings):
        if isinstance(source, list):
            (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, source)))
            source = "in.jsonl"
        done = fleet.run("batch", source, "-o", out, *options, cwd=tmp_path, **settings)
        assert done.returncode == status, done.stderr
        exists = (tmp_path / out).exists()
        done.rows = list(read_results(tmp_path / out, pytest.fail)) if exists else []
        return done

    return batch


def grounded(*answers):
    passages = [{"id": "terms", "text": PASSAGE}]
    return [{"input": QUESTION, "actual_output": a, "retrieval_context": passages} for a in answers]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_claims_and_context_survive_in_an_output_that_is_judged_again(fleet, batch, out):
    first = batch(grounded(RIGHT, WRONG), *GROUNDING, "--tag", "release=7", out=out)
    assert "response from 'actual_output'" in first.stderr
    again = batch(out, "--judge", "facts", "--target-model", "mistral:other", out="again.jsonl")
    assert "--target-model has no effect" in again.stderr
    for right, wrong in (first.rows, again.rows):
        assert (right.verdict, wrong.verdict) == ("consistent", "hallucination")
        assert (wrong.claims[0].text, wrong.claims[0].evidence[0].id) == (WRONG, "terms")
        assert (wrong.methods, wrong.tags) == (["grounding"], {"release": "7"})
        assert wrong.input["actual_output"] == WRONG
    assert fleet.provider.calls == []


def test_map_is_honoured_on_an_earlier_output(fleet, batch):
    batch([{"query": QUESTION, "context": PASSAGE, "terms": WRONG}], "-n", 1)
    fleet.provider.reset()
    afresh = ("--map", "response=", "--map", "paraphrased_responses=", "--map", "context=terms")
    [row] = batch("out.jsonl", *afresh, "--target-model", "mistral:other", out="b.jsonl").rows
    asked = fleet.provider.seen("target")
    assert [(call.model, WRONG in json.dumps(call.body)) for call in asked] == [("other", True)] * 2
    assert (fleet.provider.seen("paraphrase"), row.request["context"]) == ([], WRONG)
    assert (
        "no column named 'x'"
        in batch("out.jsonl", "--map", "context=x", out="c.csv", status=2).stderr
    )


def test_a_logs_model_gave_the_answer_and_does_not_choose_the_target(fleet, batch):
    messages = [{"role": "developer", "content": "Be kind."}, {"role": "user", "content": QUESTION}]
    reply = {"model": "theirs-1", "choices": [{"message": {"role": "assistant", "content": RIGHT}}]}
    log = {"request": {"model": "theirs", "messages": messages}, "response": reply}
    done = batch([log, {"query": "Why?"}], "-n", 1, "--system-prompt", "Be brief.")
    logged, _ = done.rows
    assert (logged.original_response, logged.answers[0].model) == (RIGHT, "theirs-1")
    calls = fleet.provider.seen("target")
    assert {call.model for call in calls} == {"mistral-large-latest"}
    assert {(call.question, call.body["messages"][0]["content"]) for call in calls} == {
        (QUESTION, "Be kind."),
        ("Why?", "Be brief."),
    }
    assert "--system-prompt is not used for 1 row" in done.stderr


def test_a_resumed_run_keeps_its_methods_and_refuses_other_options(fleet, batch):
    rows = grounded(RIGHT, WRONG)
    batch(rows, *GROUNDING, "--sample", 1)
    for other in (("--method", "consistency"), ("--tag", "a=b"), ("--system-prompt", "Be brief.")):
        assert "Since this run began" in batch(rows, "--judge", "facts", *other, status=2).stderr
    done = batch(rows, "--judge", "facts", methods="consistency")
    assert [row.methods for row in done.rows] == [["grounding"]] * 2
    assert ("keeps the methods" in done.stderr, fleet.provider.calls) == (True, [])


def test_the_gate_outranks_a_bad_row_and_passes_no_unjudged_run(batch):
    rows, bad = grounded(RIGHT, RIGHT, RIGHT, WRONG), {"input": ""}
    assert "1 of 4" in batch(rows, *GROUNDING, "--fail-above", 0.25).stdout
    batch(rows, *GROUNDING, "--fail-above", "20%", status=3)
    batch([*rows, bad], *GROUNDING, "--fail-above", 0.2, out="b.jsonl", status=3)
    done = batch([rows[0], bad, bad], *GROUNDING, "--fail-above", 1, out="c.jsonl", status=1)
    assert "only 1 of 3 rows have a verdict" in done.stdout


def test_earlier_wordings_are_asked_afresh(fleet, batch):
    first = batch([{"query": "Why?"}, {"query": "How?"}], "-n", 2)
    fleet.provider.reset()
    rows = [{"query": question} for question in ("How?", "When?", "Why?")]
    second = batch(rows, "--paraphrases-from", "out.jsonl", out="b.jsonl")
    assert second.rows[0].paraphrased_queries == first.rows[1].paraphrased_queries
    assert [call.question for call in fleet.provider.seen("paraphrase")] == ["When?"]
    assert len(fleet.provider.seen("target")) == 3 + 4 + 3
    assert "no wordings for 1 of 3" in second.stderr


def test_grounding_needs_no_key_and_no_running_worker(batch):
    done = batch(grounded(RIGHT, WRONG, ""), *GROUNDING, status=1, redis_url=None, **NO_KEYS)
    assert [row.verdict for row in done.rows] == ["consistent", "hallucination", "inconclusive"]
    assert "Line 3: response: 'actual_output' is empty" in done.stderr


@pytest.mark.parametrize(
    "options, settings, said",
    [
        (["--target-model", "mistrel:large"], {}, "Unknown provider 'mistrel'"),
        (["--judge", "fact"], {}, "Unknown provider 'fact'"),
        (["--target-model", "app:shop"], {"redis_url": None}, "PAS2_APP_SHOP_URL"),
        (["--map", "context=\x1b[31mred\x1b[0m"], {}, "no column named 'red'"),
        (["--fail-above", "5"], {}, "from 0 to 1"),
        (["--tag", "a:b=c"], {}, "tags"),
        (["--max-paraphrases", "2"], {}, "Add -n 1"),
    ],
)
def test_a_dry_run_refuses_what_a_run_would(batch, options, settings, said):
    done = batch([{"query": "Why?"}], "--dry-run", *options, status=2, **settings)
    assert (said in done.stderr, done.stderr.count("\n")) == (True, 1), done.stderr


def test_a_mistyped_setting_is_named(batch):
    done = batch([{"query": "Why?"}], "--dry-run", judge="facts")
    assert "Did you mean PAS2_JUDGE_MODEL?" in done.stderr


def test_more_wordings_are_asked_only_where_the_answers_differ(fleet, batch):
    rows, options = [{"query": "Why?"}, {"query": "Who did invent it?"}], ("-n", 1)
    options += ("--max-paraphrases", 3)
    assert json.loads(batch(rows, *options, "--dry-run", "--json").stdout)["calls"] == 2 * 6
    clear, unclear = batch(rows, *options).rows
    assert (len(clear.paraphrased_queries), len(unclear.paraphrased_queries)) == (1, 3)


def test_workers_that_only_judge_take_a_batch(stack, tmp_path):
    stack.worker(methods="grounding", judge_model="facts", **NO_KEYS)
    (tmp_path / "in.jsonl").write_text(json.dumps(grounded(WRONG)[0]))
    done = stack.run("batch", "in.jsonl", "-o", "out.jsonl", "--json", cwd=tmp_path, **NO_KEYS)
    assert json.loads(done.stdout)["flagged_rate"] == 1, done.stderr
    (tmp_path / "bare.txt").write_text("Why?")
    refused = stack.run("batch", "bare.txt", "-o", "bare.jsonl", cwd=tmp_path, **NO_KEYS)
    assert (refused.returncode, "no key" in refused.stderr) == (2, True)


def test_a_commands_own_worker_archives_every_row_before_it_ends(batch, tmp_path):
    url, rows = f"sqlite:///{tmp_path}/history.sqlite", grounded(RIGHT, WRONG, RIGHT)
    alone = {"redis_url": None, "database_url": url}
    batch(rows, *GROUNDING, "--keep-history", "--sample", 1, **alone)
    assert "Warning" not in batch(rows, *GROUNDING, **alone).stderr
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as history:
        verdicts = sorted(
            verdict for [verdict] in history.execute("SELECT outcome FROM pas2_checks")
        )
    assert verdicts == ["consistent", "consistent", "hallucination"]


def test_keep_history_warns_where_no_worker_keeps_one(batch):
    assert "PAS2_DATABASE_URL" in batch(grounded(RIGHT), *GROUNDING, "--keep-history").stderr


def test_the_summary_says_why_rows_failed_and_what_they_were_warned_of(batch):
    rows = [{"query": "When did the museum open?"}, {"query": "Where is it?"}, {"query": "Why?"}]
    with Application() as service:
        service.rule = lambda asked: (
            {"answer": "In 1911.", "sources": ["It opened in 1911."]}
            if "museum" in asked["query"]
            else {"reply": "Here."}
        )
        settings = {"redis_url": None, "app_shop_url": service.url}
        done = batch(rows, *GROUNDING, "--target-model", "app:shop", status=1, **settings)
    first, second, _ = done.rows
    assert done.stdout.count(second.error.message) == 1
    assert "reply" in second.error.message
    assert first.warnings
    assert all(warning.message in done.stderr for warning in first.warnings)


def test_a_run_of_refusals_does_not_pass_the_gate(batch):
    done = batch(grounded(*["I don't know."] * 4), *GROUNDING, "--fail-above", 0.5, status=1)
    assert "4 of 4 answers are refusals" in done.stdout
