import json
import logging

import pytest

from pas2_core.detection.scorers.lexical import FactsJudge
from pas2_core.errors import SettingsError
from pas2_core.models import (
    Answer,
    CheckRequest,
    CheckState,
    Collected,
    Models,
    Notice,
    Paraphrased,
)
from pas2_core.pipeline.judge import Judges
from pas2_core.settings import Settings

QUERY = "What is the capital of Australia?"
NO = "I don't know."
FITTED = {"format_version": 1, "judge": "facts", "slope": 1, "intercept": 0, "threshold": 0.2}


def collected(texts, verifiers=(), **request):
    """A check with three paraphrases whose calls have ended. None is a call that failed."""
    models = Models(target="a:own", paraphrase="a:own", judge="facts", verifiers=list(verifiers))
    state = CheckState(
        CheckRequest(query=QUERY, **request), models, Paraphrased(paraphrases=[QUERY] * 3)
    )
    lost = {"outcome": "failed", "error": Notice(code="timeout", message="Too slow.")}
    for slot, text in zip(state.lacking(), texts, strict=True):
        fields = {"outcome": "ok", "text": text} if text else lost
        state.collected[slot] = Collected(answer=Answer(query=QUERY, **fields))
    return Judges(Settings.model_construct()).judge(state, None)


@pytest.mark.parametrize("by", ["facts", "a:paid"])
def test_a_refused_question_needs_no_judge(judge, by):
    result = judge(QUERY, NO, "No idea.", "Canberra", by=by)
    assert result.verdict == "refused"
    assert result.hallucination_score is result.hallucination_detected is None


def test_refusals_beside_agreement_are_no_conflict_but_raise_the_score(judge):
    result = judge(QUERY, "Canberra", NO, NO, "It is Canberra.")
    assert (result.verdict, result.conflicting_facts) == ("consistent", [])
    assert [a.stance for a in result.answers] == ["agrees", "no_answer", "no_answer", "agrees"]
    assert result.hallucination_score > judge(QUERY, "Canberra", "Canberra").hallucination_score


def test_an_answer_that_is_never_repeated_is_a_risk(judge):
    assert judge(QUERY, "Sydney", NO, NO, by="a:paid").verdict == "hallucination"


def test_a_lost_answer_is_left_out_with_a_warning():
    result = collected(["Canberra", None, "Canberra", "Canberra"])
    assert result.verdict == "consistent"
    assert [warning.code for warning in result.warnings] == ["answer_lost"]


@pytest.mark.parametrize("texts", [[None, "Perth", "Perth", "Perth"], ["Perth", None, None, None]])
def test_too_few_answers_are_inconclusive_with_the_cause(texts):
    result = collected(texts)
    assert (result.verdict, result.error.code) == ("inconclusive", "timeout")


def test_a_verifier_catches_a_model_that_is_consistently_wrong():
    result = collected(["Sydney"] * 4 + ["Canberra"] * 3 + [None], verifiers=["b:other"])
    assert result.verdict == "hallucination"
    assert [quote.answer for quote in result.conflicting_facts[0].quotes] == [0, 4, 5, 6]


@pytest.mark.parametrize(("model", "codes"), [("own", []), ("b:other", ["different_model"])])
def test_a_response_from_another_model_gets_a_warning(model, codes):
    result = collected(["Canberra"] * 3, response="Canberra", response_model=model)
    assert [warning.code for warning in result.warnings] == codes


def test_a_judge_that_breaks_is_inconclusive_and_logs_no_text(judge, monkeypatch, caplog):
    def broken(self, case, chat):
        raise ValueError(case.original.text)

    monkeypatch.setattr(FactsJudge, "__call__", broken)
    secret = "canberra".upper()
    with caplog.at_level(logging.INFO):
        result = judge(QUERY, secret, secret)
    assert (result.verdict, result.error.code) == ("inconclusive", "judge_failed")
    assert "ValueError" in caplog.text
    assert secret not in caplog.text


def test_a_calibration_moves_the_threshold(judge, tmp_path):
    path = tmp_path / "fitted.json"
    path.write_text(json.dumps(FITTED | {"a_later_field": 1}))
    answers = ("Canberra", "Canberra", "Canberra", "Sydney")
    assert judge(QUERY, *answers).verdict == "consistent"
    assert judge(QUERY, *answers, calibration=path).verdict == "hallucination"

    path.write_text(json.dumps(FITTED | {"judge": "nli"}))
    result = judge(QUERY, *answers, calibration=path)
    assert (result.verdict, result.warnings[0].code) == ("consistent", "not_calibrated")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot be read"),
        ("{", "is not JSON"),
        ("[]", "not a calibration file"),
        (json.dumps(FITTED | {"format_version": 2}), "Upgrade"),
        (json.dumps(FITTED | {"slope": float("nan")}), "bad slope"),
    ],
)
def test_a_bad_calibration_stops_the_start(tmp_path, content, complaint):
    path = tmp_path / "fitted.json"
    if content:
        path.write_text(content)
    with pytest.raises(SettingsError, match=f"PAS2_CALIBRATION.*{complaint}"):
        Judges(Settings.model_construct(calibration=path))


def test_a_calibration_of_the_first_release_applies_with_a_warning(judge, tmp_path):
    path = tmp_path / "fitted.json"
    path.write_text(json.dumps(FITTED))
    result = judge(QUERY, "Canberra", "Canberra", calibration=path)
    assert [warning.code for warning in result.warnings] == ["calibration_outdated"]
    assert "pas2 calibrate" in result.warnings[0].message
