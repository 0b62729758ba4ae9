"""Result rows as JSONL and CSV, and reading them back."""

import csv
import io
import json

import pytest

from pas2.batch.items import Source
from pas2.batch.read_back import read_results
from pas2.batch.reading import UnreadableFile
from pas2.batch.results import ResultRow, unchecked
from pas2.batch.spreadsheet import MAX_CELL, Sheet

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1", "\n=1", "＝1", "\0=1", "'=1"]


def row(text="In 1969, “Apollo 11”.", **fields):
    answers = [
        {"query": q, "text": t, "outcome": "ok"} for q, t in [("When?", text), ("So?", "No")]
    ]
    usual = {
        "id": "007",
        "verdict": "hallucination",
        "hallucination_detected": True,
        "hallucination_score": 0.75,
        "original_query": "When?",
        "original_response": text,
        "paraphrased_queries": ["So?"],
        "paraphrased_responses": ["No"],
        "answers": answers,
        "usage": {"calls": 3, "cost": None},
        "input": {"topic": "space"},
    }
    return ResultRow.model_validate(usual | fields)


def as_csv(*rows, first_release=False):
    later = ["claims", "methods", "tags", "request", "created_at", "finished_at"]
    sheet = Sheet(list(rows[0].input), ["repaired_response", *later * first_release])
    return sheet.header() + b"".join(sheet.line(r.as_line()) for r in rows)


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.fixture(params=["csv", "jsonl"])
def saved(request, tmp_path):
    def saved(*rows):
        path = tmp_path / f"out.{request.param}"
        lines = b"".join(r.as_line() for r in rows)
        path.write_bytes(as_csv(*rows) if request.param == "csv" else lines)
        return path

    return saved


def test_the_first_csv_form_stays_as_it_is():
    """A resumed run compares its file with these bytes."""
    assert as_csv(row("Yes", answers=[]), first_release=True).decode() == (
        "\ufeffid,verdict,hallucination_score,original_query,original_response,summary,reasoning,"
        "best_response,error_code,error,hallucination_detected,confidence_score,judge,screened,"
        "calls,input_tokens,output_tokens,cost,seconds_total,seconds_waiting,seconds_paraphrase,"
        "seconds_respond,seconds_judge,paraphrased_queries,paraphrased_responses,"
        "conflicting_facts,answers,warnings,job_id,format_version,input.topic\r\n"
        "007,hallucination,0.75,When?,Yes,,,,,,true,0.0,,false,3,0,0,,0.0,0.0,0.0,0.0,0.0,"
        '"[""So?""]","[""No""]",[],[],[],,1,space\r\n'
    )


@pytest.mark.parametrize("formula", FORMULAS)
def test_no_cell_is_a_formula(formula):
    _, line = table = cells(as_csv(row(formula, id=formula, input={formula: formula})))
    assert sum("1" in cell and cell.endswith(formula[-2:]) for cell in line) >= 3
    assert not [c for cs in table for c in cs if c.lstrip(" \0").startswith(tuple("=+-@\t\r\n＝"))]


def test_a_negative_number_stays_a_number():
    assert cells(as_csv(row(input={"delta": -1.5})))[1][-1] == "-1.5"


def test_no_cell_is_too_long_for_excel():
    _, line = cells(as_csv(row("😀" * 20_000)))
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in line) in (MAX_CELL - 1, MAX_CELL)
    assert line[4].endswith("[cut]")


def test_very_many_input_columns_share_a_cell():
    given = {f"c{i}": i for i in range(300)}
    header, line = cells(as_csv(row(input=given)))
    assert (header[-1], json.loads(line[-1])) == ("input", given)


def test_a_json_row_is_one_line_for_every_reader():
    [line] = row("a\u2028b\x85c\nd").as_line().decode().splitlines()
    assert line.startswith('{"id":"007",')
    assert json.loads(line)["original_response"] == "a\u2028b\x85c\nd"


def test_rows_read_back_as_they_were_written(saved):
    failed = ResultRow.of(unchecked("", "invalid_row", "Line 3: no"), "-x", {"topic": "'=1"})
    rows = [row(), row("- a list\n- of two"), failed]
    assert list(read_results(saved(*rows), pytest.fail)) == rows


def test_a_newer_row_is_refused_and_unknown_fields_are_not(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text(json.dumps(row().model_dump() | {"later": 1}))
    assert list(read_results(path, pytest.fail)) == [row()]
    path.write_bytes(row(format_version=2).as_line())
    with pytest.raises(UnreadableFile, match="newer PAS2"):
        list(read_results(path, pytest.fail))


def test_an_earlier_output_is_an_input_that_needs_only_the_judge(saved):
    good, lost = Source(saved(row("=5"), row(original_response=None))).items()
    assert (good.id, good.input, good.problem) == ("007", {"topic": "space"}, None)
    assert good.fields == {
        "query": "When?",
        "response": "=5",
        "paraphrased_queries": ["So?"],
        "paraphrased_responses": ["No"],
    }
    assert "--retry-failed" in lost.problem


def test_answers_that_were_cut_are_not_judged_again(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(as_csv(row("x" * 40_000)))
    [item] = Source(path).items()
    assert "cut" in item.problem


def test_an_applications_passages_and_the_conversation_are_judged_again(saved):
    returned = [{"id": "p", "text": "From the service."}]
    answers = [{"query": "When?", "text": "Now", "outcome": "cut_off", "context": returned}]
    request = {"context": "Sent.", "history": [{"role": "user", "content": "Hi"}]}
    [item] = Source(saved(row(answers=answers, request=request))).items()
    assert item.fields["context"] == ["Sent.", *returned]
    assert item.fields["history"] == request["history"]
    assert (item.fields["response_outcome"], item.warnings) == ("cut_off", ())


def test_a_context_that_was_cut_is_not_left_out_in_silence(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(as_csv(row(request={"context": "x" * 40_000})))
    [item] = Source(path).items()
    assert "cut" in item.problem
    assert [r.verdict for r in read_results(path, pytest.fail)] == ["hallucination"]
