"""`pas2 eval` on spans, evidence and weighted labels, and what `pas2 calibrate` refuses."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from pas2.cli.evaluate import calibrate, evaluate
from pas2.engine import Engine
from pas2_core.errors import PAS2Error
from pas2_core.models import CheckRequest
from pas2_core.settings import Settings

STEADY, DOUBTED, SPLIT = ["Mann"] * 3, ["Mann", "Mann", "Gide"], ["Gide", "Shaw", "Hesse"]
PASSAGE = "The ferry leaves Dover at noon. Tickets cost 40 euros. Dogs travel free of charge."
TRUE, INVENTED = "The ferry leaves Dover at noon.", "Passengers receive champagne worth £40."


def pas2(command, rows, *arguments):
    Path("rows.jsonl").write_text("".join(json.dumps(fields) + "\n" for fields in rows))
    return CliRunner().invoke(
        command, ["rows.jsonl", "--judge", "facts", *arguments], catch_exceptions=False
    )


def figures(rows, *arguments):
    done = pas2(evaluate, rows, "--json", *arguments)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def row(others, wrong, **more):
    fields = {"response": "Mann", "paraphrased_responses": others, "hallucinated": wrong}
    return {"query": "Who won?", **fields, **more}


def grounded(*sentences):
    response = " ".join(sentences)
    spans = [[response.index(INVENTED) + 5, len(response)]] if INVENTED in sentences else []
    fields = {"response": response, "context": [{"id": "faq", "text": PASSAGE}], "spans": spans}
    return {"query": "Tell me about the ferry.", **fields, "hallucinated": bool(spans)}


def test_grounding_needs_no_key_and_is_scored_by_sentence():
    rows = [grounded(TRUE), grounded(TRUE, INVENTED), grounded(INVENTED), grounded("Yes.", TRUE)]
    report = figures(rows, "--method", "grounding")
    assert (report["methods"], report["usage"]["calls"]) == (["grounding"], 0)
    assert report["all_rows"]["balanced_accuracy"] == 1
    assert list(report["all_rows"]["baselines"]) == ["length"]
    found = report["sentences"]
    assert (found["sentences"], found["wrong"], found["auroc"]) == (5, 2, 1)
    assert found["pearson_r"] > 0.8


def test_a_rows_own_sentences_are_used():
    whole = grounded(TRUE, INVENTED)
    rows = [whole | {"sentences": [[0, len(whole["response"])]]}, grounded(TRUE)]
    assert figures(rows, "--method", "grounding")["sentences"]["sentences"] == 2


def test_a_row_with_no_score_counts_as_zero_among_all_rows():
    refusal = row(STEADY, True, response="I don't know.")
    report = figures([row(SPLIT, True), row(DOUBTED, False), refusal])
    assert (report["without_refusals"]["auroc"], report["all_rows"]["auroc"]) == (1, 0.5)
    assert report["all_rows"]["balanced_accuracy"] == 0.75


def test_saved_rows_keep_the_whole_request_and_give_the_same_figures():
    more = {"system_prompt": "Be brief.", "history": [{"role": "user", "content": "Hello"}]}
    rows = [grounded(TRUE) | more | {"tags": {"team": "a"}}, grounded(TRUE, INVENTED)]
    first = figures(rows, "--method", "grounding", "--save", "saved.jsonl")
    saved = [json.loads(line) for line in Path("saved.jsonl").read_text().splitlines()]
    assert [
        {name: got[name] for name in given} for given, got in zip(rows, saved, strict=True)
    ] == rows
    second = figures(saved)
    assert (second["all_rows"], second["sentences"]) == (first["all_rows"], first["sentences"])


def test_quality_is_given_against_calls():
    rows = [row(STEADY, False), row(["Mann", "Gide", "Shaw"], True), row(SPLIT, True)]
    points = figures(rows, "--calls")["by_calls"]
    settings = [(point["n_paraphrases"], point["max_paraphrases"]) for point in points]
    assert settings == [(1, None), (2, None), (3, None), (1, 3)]
    assert [point["calls"] for point in points] == pytest.approx([3, 4, 5, 2 + 5 / 3])
    assert [point["auroc"] for point in points] == [0.75, 1, 1, 0.75]
    assert figures(rows, "--max-paraphrases", "3")["all_rows"]["auroc"] == 0.75
    assert "1 up to 3" in pas2(evaluate, rows, "--plot", "curves.svg").stdout
    assert "Quality against calls" in Path("curves.svg").read_text()


#: Every flagged check was labelled, and one in ten of the rest.
REVIEWED = [
    *[row(SPLIT, True, flagged=True, weight=1)] * 30,
    *[row(SPLIT, False, flagged=True, weight=1)] * 10,
    *[row(STEADY, False, flagged=False, weight=10)] * 19,
    row(STEADY, True, flagged=False, weight=10),
]


def test_weights_undo_a_queue_that_favours_flagged_checks():
    found = figures(REVIEWED)["all_rows"]
    assert (found["false_alarm_rate"], found["recall"]) == (10 / 200, 30 / 40)
    tested = json.loads(pas2(calibrate, REVIEWED, "--json").stdout)["cross_validation"]
    # Unweighted, a third of the right answers would seem flagged, and nothing could be caught.
    assert (tested["false_alarm_rate"], tested["recall"]) == (10 / 200, 30 / 40)


@pytest.mark.parametrize(
    ("command", "rows", "complaint"),
    [
        (calibrate, REVIEWED[:40], "Every row was flagged"),
        (calibrate, [row(SPLIT, True), row(SPLIT, False)] * 15, "Every row was flagged"),
        (calibrate, [row(SPLIT, True), row(STEADY, True)] * 15, "Every row is labelled wrong"),
        (
            calibrate,
            [row(o, wrong) for o in (SPLIT, STEADY) for wrong in (True, False)] * 10,
            "no better than chance",
        ),
        (calibrate, [row(STEADY, False)] * 30, "Every row is labelled right"),
        (calibrate, [*REVIEWED[:40], row(STEADY, False, weight=500)], "worth only 1"),
        (evaluate, [row(STEADY, True, weight=0)], "weight is '0'"),
        (evaluate, [row(STEADY, True, spans=[[2, 99]])], "within the response's 4 characters"),
    ],
)
def test_rows_that_cannot_serve_are_refused_with_the_reason(command, rows, complaint):
    with pytest.raises(PAS2Error, match=complaint):
        pas2(command, rows)
    assert not Path("calibration.json").exists()


def test_a_calibration_of_the_first_release_applies_with_a_warning():
    old = {"format_version": 1, "judge": "facts", "slope": 1, "intercept": -9, "threshold": 0.5}
    Path("old.json").write_text(json.dumps(old))
    engine = Engine(Settings.load(judge_model="facts", calibration="old.json"))
    request = CheckRequest(query="Who won?", response="Mann", paraphrased_responses=SPLIT)
    result = engine.check(request)
    assert result.verdict == "consistent"
    assert [warning.code for warning in result.warnings] == ["calibration_outdated"]
