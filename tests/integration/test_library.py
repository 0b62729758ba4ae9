"""`PAS2`, in process, through the real SDKs."""

import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pas2 import PAS2, CheckResult, HallucinationJudgment
from tests.support.checks import holding
from tests.support.simulator import MISTRAL_KEY, Reply, answer_to, error, wording
from tests.support.stack import wait_until

QUESTION = "Who wrote Emma?"
FAILED = "Analysis failed due to API error."


def test_a_check_returns_a_plain_dict_and_reports_each_stage(simulator):
    reports = []
    detector = PAS2(progress_callback=lambda stage, **details: reports.append((stage, details)))
    result = detector.detect_hallucination(QUESTION, n_paraphrases=2)

    assert json.loads(json.dumps(result)).keys() == CheckResult.model_fields.keys()
    assert (result["verdict"], result["hallucination_detected"]) == ("consistent", False)
    assert result["paraphrased_responses"] == [answer_to(QUESTION)] * 2
    assert [(stage, details["percent"]) for stage, details in reports] == [
        ("starting", 5),
        ("generating_paraphrases", 15),
        ("paraphrases_complete", 30),
        ("getting_responses", 35),
        ("responses_progress", 48),
        ("responses_progress", 56),
        ("responses_progress", 65),
        ("responses_complete", 65),
        ("judging", 70),
        ("complete", 100),
    ]
    assert all(details["query"] == QUESTION for _, details in reports)
    assert reports[4][1].items() >= {"completed_responses": 1, "total_responses": 3}.items()


def test_a_missing_key_is_named(monkeypatch):
    with pytest.raises(ValueError, match="MISTRAL_API_KEY"):
        PAS2(openai_api_key="x")
    with pytest.raises(ValueError, match="OPENAI_API_KEY"):
        PAS2(mistral_api_key="x")
    assert PAS2(mistral_api_key="x", judge_model="facts").openai_client is None


def test_keys_come_from_arguments_then_the_environment_then_dotenv(monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("MISTRAL_API_KEY=file\nOPENAI_API_KEY=file\n")
    assert PAS2().mistral_api_key == "file"
    monkeypatch.setenv("MISTRAL_API_KEY", "plain")
    assert PAS2().mistral_api_key == "plain"
    monkeypatch.setenv("HF_MISTRAL_API_KEY", "hf")
    assert PAS2().mistral_api_key == "hf"
    detector = PAS2("argument")
    assert (detector.mistral_api_key, detector.openai_api_key) == ("argument", "file")
    assert detector.openai_client.api_key == "file"


def test_models_can_be_assigned(simulator):
    detector = PAS2()
    detector.mistral_model, detector.openai_model = "mistral-small-latest", "o3-mini"
    detector.detect_hallucination(QUESTION)

    assert {(call.role, call.model) for call in simulator.calls} == {
        ("paraphrase", "mistral-small-latest"),
        ("target", "mistral-small-latest"),
        ("judge", "o3-mini"),
    }


@pytest.mark.parametrize(
    "shape", ["{}", '{{"results": {}}}', '{{"x": 1, "y": {}}}', "```\n{}\n```"]
)
def test_paraphrases_are_read_in_any_shape(simulator, shape):
    offered = ["Who is the author of Emma?", "By whom was Emma written?"]
    simulator.rule = lambda call: Reply(content=shape.format(json.dumps(offered)))

    assert PAS2().generate_paraphrases(QUESTION, 2) == [QUESTION, *offered]


@pytest.mark.parametrize("count", [1, 20])
def test_templates_fill_in_when_the_paraphraser_fails(simulator, count):
    simulator.rule = lambda call: error(500) if call.role == "paraphrase" else None
    result = PAS2().detect_hallucination(QUESTION, count)

    assert len({QUESTION, *result["paraphrased_queries"]}) == count + 1
    assert [warning["code"] for warning in result["warnings"]] == ["template_paraphrases"]


def test_answers_come_in_order_five_at_a_time(simulator):
    hold, asked = holding(simulator, "target"), [f"Question {n}?" for n in range(12)]
    with ThreadPoolExecutor() as pool:
        answers = pool.submit(PAS2().get_responses, asked)
        wait_until(lambda: simulator.in_flight == 5)
        hold.set()

    assert answers.result() == list(map(answer_to, asked))
    assert simulator.most_in_flight == 5


def test_a_failed_answer_is_an_error_string_that_the_judge_never_sees(simulator):
    simulator.rule = lambda call: error(400) if call.text == wording(QUESTION, 0) else None
    detector = PAS2()
    queries = detector.generate_paraphrases(QUESTION)
    answers = detector.get_responses(queries)
    judgment = detector.judge_hallucination(queries[0], answers[0], queries[1:], answers[1:])

    assert [answer.startswith("Error:") for answer in answers] == [False, True, False, False]
    assert isinstance(judgment, HallucinationJudgment)
    assert judgment.summary == "The answers agree."
    assert "Error:" not in str(simulator.seen("judge")[0].body)


def test_a_query_that_is_not_text_fails_alone(simulator):
    good, bad = PAS2().get_responses([QUESTION, "b\udce9?"])

    assert (good, bad) == (answer_to(QUESTION), "Error: The prompt is not valid Unicode text.")


def test_a_failed_judge_gives_the_summary_that_programs_test_for(simulator, caplog):
    simulator.rule = lambda call: error(500) if call.role == "judge" else None
    detector = PAS2()
    judgment = detector.judge_hallucination(QUESTION, "Austen.", ["Who?"], ["Austen."])
    result = detector.detect_hallucination(QUESTION)

    assert (judgment.hallucination_detected, judgment.confidence_score) == (False, 0.0)
    assert (judgment.summary, judgment.conflicting_facts) == (FAILED, [])
    assert "HTTP 500" in judgment.reasoning
    assert (result["verdict"], result["summary"]) == ("inconclusive", FAILED)
    assert any(record.exc_info for record in caplog.records)


def test_texts_are_logged_at_debug_only_and_keys_never(simulator, caplog):
    caplog.set_level(logging.DEBUG)
    PAS2().detect_hallucination(QUESTION)

    ours = [record for record in caplog.records if record.name.startswith("pas2")]
    assert {record.levelname for record in ours if "Emma" in record.getMessage()} == {"DEBUG"}
    assert any("took" in record.getMessage() for record in ours if record.levelname == "INFO")
    assert MISTRAL_KEY not in caplog.text


def test_importing_pas2_and_making_a_client_disturbs_nothing():
    script = (
        "import logging, sys, pas2; pas2.Client('redis://127.0.0.1:1'); pas2.AsyncClient\n"
        "heavy = {'celery', 'kombu', 'openai', 'mistralai', 'workers', 'celeryconfig'}\n"
        "print(sorted(heavy & sys.modules.keys()), logging.getLogger().handlers)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] []\n"
