"""Files from logs and evaluation tools, in each form that they are saved in."""

import csv
import json

import numpy
import pandas
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from pas2.batch.items import Source
from pas2.batch.reading import UnreadableFile
from pas2_core.columns import ColumnReader, frame_requests, is_frame
from pas2_core.columns.literals import parse_literal
from pas2_core.errors import InvalidRequest
from pas2_core.models import parse_request

Q, A, PASSAGES = "When does the pool open?", "At seven.", ["It opens at 7.", "It's shut on Monday."]
SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}
ASSISTANT = {"role": "assistant", "content": A}
EARLIER = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
COMPLETION = {"id": "c1", "model": "m-2", "choices": [{"message": ASSISTANT}]}
BODY = {"model": "m", "messages": [SYSTEM, USER]}
ANSWERED = {"query": Q, "response": A}
GROUNDED = ANSWERED | {"context": PASSAGES}
CHAT = ANSWERED | {"history": [SYSTEM]}
LOGGED = CHAT | {"response_model": "m-2", "response_id": "c1"}

TOOLS = {
    "ragas": (
        {"user_input": Q, "response": A, "retrieved_contexts": PASSAGES, "reference": "7"},
        GROUNDED,
    ),
    "ragas 0.1": (
        {"question": Q, "answer": A, "contexts": PASSAGES, "ground_truth": "7"},
        GROUNDED,
    ),
    "DeepEval": (
        {"input": Q, "actual_output": A, "context": None, "retrieval_context": PASSAGES},
        GROUNDED,
    ),
    "DeepEval, joined": (
        {"input": Q, "actual_output": A, "retrieval_context": "|".join(PASSAGES)},
        GROUNDED,
    ),
    "DeepEval, with sources": (
        {"input": Q, "retrieval_context": [f"deepeval_source=faq,deepeval_context={PASSAGES[0]}"]},
        {"query": Q, "context": [{"id": "faq", "text": PASSAGES[0]}]},
    ),
    "DeepEval conversation": (
        {"context": None, "turns": [USER, ASSISTANT | {"retrieval_context": PASSAGES}]},
        GROUNDED,
    ),
    "MLflow": (
        {"request": Q, "response": A, "retrieved_context": [{"content": PASSAGES[0]}]},
        ANSWERED | {"context": [{"text": PASSAGES[0]}]},
    ),
    "OpenAI Evals": ({"item": {"question": Q}, "sample": {"output_text": A}}, ANSWERED),
    "OpenAI log of a stream": (
        {
            "request": BODY,
            "response": [
                {"object": "chat.completion.chunk", "id": "c1", "model": "m-2"}
                | {"choices": [{"delta": {"content": piece}}]}
                for piece in (A[:3], A[3:], None)
            ],
        },
        LOGGED,
    ),
    "promptfoo": (
        {
            "prompt": {"raw": json.dumps([SYSTEM, USER]), "label": "chat"},
            "vars": {"question": Q, "context": PASSAGES},
            "response": {"output": A, "tokenUsage": {"total": 9}},
        },
        CHAT | GROUNDED,
    ),
    "LangSmith data set": ({"inputs": {"question": Q}, "outputs": {"answer": "7"}}, {"query": Q}),
    "LangSmith run": (
        {
            "run_type": "chain",
            "inputs": {"input": Q},
            "outputs": {"answer": A, "context": PASSAGES},
        },
        GROUNDED,
    ),
    "OpenAI log": ({"request": BODY, "response": COMPLETION}, LOGGED),
    "OpenAI log of a message": (
        {"request": BODY, "response": ASSISTANT},
        CHAT | {"response_model": "m"},
    ),
    "OpenAI batch input": ({"custom_id": "r1", "body": BODY}, {"query": Q, "history": [SYSTEM]}),
    "OpenAI batch, joined": (
        {"custom_id": "r1", "body": BODY, "response": {"status_code": 200, "body": COMPLETION}},
        LOGGED,
    ),
    "OpenAI Responses": (
        {
            "request": {"instructions": "Be brief.", "input": Q},
            "response": {
                "object": "response",
                "model": "m-2",
                "output": [
                    {"type": "reasoning", "role": None, "content": None},
                    {"role": "assistant", "content": [{"type": "output_text", "text": A}]},
                ],
            },
        },
        ANSWERED | {"system_prompt": "Be brief.", "response_model": "m-2"},
    ),
    "fine-tuning": ({"messages": [SYSTEM, USER, ASSISTANT]}, CHAT),
    "prompt and completion": ({"prompt": [USER], "completion": [ASSISTANT]}, ANSWERED),
    "ShareGPT": (
        {
            "system": "Be brief.",
            "conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": A}],
        },
        CHAT,
    ),
    "Alpaca": ({"instruction": Q, "input": "", "output": A}, ANSWERED),
    "pairs": ({"question": Q, "chat_history": [["Hi", "Hello"]]}, {"query": Q, "history": EARLIER}),
}


def save(path, rows):
    """As pandas would: a CSV cell has Python's spelling of a list, or numpy's after Parquet."""
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".json":
        path.write_text(json.dumps({"results": {"version": 3, "results": rows}}, indent=2))
    elif path.suffix == ".parquet":
        parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.stem == "numpy":
        pyarrow.Table.from_pylist(rows).to_pandas().to_csv(path, index=False)
    else:
        pandas.DataFrame(rows).to_csv(path, index=False)
    return path


@pytest.fixture
def read(tmp_path):
    def read(*rows, name="in.jsonl", **columns):
        source = Source(save(tmp_path / name, list(rows)), columns=columns)
        return list(source.items(read.notes.append, explain=True))

    read.notes = []
    return read


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.csv", "numpy.csv"])
@pytest.mark.parametrize("tool", TOOLS)
def test_each_tools_file_gives_its_request(read, tool, name):
    row, fields = TOOLS[tool]
    [item] = read(row, name=name)
    assert (item.problem, item.warnings) == (None, ())
    assert parse_request(item.fields) == parse_request(fields)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.filterwarnings("ignore:.*is not checked")
def test_a_frame_is_read_like_a_file(tool):
    row, fields = TOOLS[tool]
    table = pyarrow.Table.from_pylist([row])
    for frame in (pandas.DataFrame([row]), table, table.to_pandas()):
        assert is_frame(frame)
        [request] = frame_requests(frame)
        assert parse_request(request | {"metadata": None}) == parse_request(fields)


def test_a_frames_other_columns_come_back_as_metadata_and_its_gaps_are_told():
    frame = pandas.DataFrame(
        {"id": [7, 8], "question": Q, "response": [A, numpy.nan], "day": pandas.Timestamp(0)}
    )
    with pytest.raises(InvalidRequest, match=r"Request 1: .* has no answer to check.* drop that"):
        frame_requests(frame)
    (first,) = frame_requests(frame[:1], {"run": 1})
    assert first == ANSWERED | {"metadata": {"run": 1, "day": "1970-01-01T00:00:00", "id": "7"}}
    with pytest.raises(InvalidRequest, match=r"Request 0: .*only 'text'\. Rename"):
        frame_requests(pandas.DataFrame({"text": [Q]}))
    assert not is_frame([Q])


def test_a_new_name_is_passed_through_and_every_column_is_accounted_for(read):
    [item] = read({"question": Q, "contexts": PASSAGES, "topic": "pool", "options": ["7", "8"]})
    assert item.input == {"contexts": PASSAGES, "topic": "pool", "options": ["7", "8"]}
    fields, unused, advice = read.notes
    assert fields == "Fields: query from 'question'; context from 'contexts'."
    assert unused.endswith("'topic' and 'options'.")
    assert "--map context=options" in advice


def test_our_own_names_win(read):
    row = {"question": Q, "input": "x", "response": A, "output": "y", "context": "z"}
    [item] = read(row | {"contexts": PASSAGES, "retrieved_contexts": ["w"]})
    assert item.fields == ANSWERED | {"context": "z"}


@pytest.mark.parametrize(
    "row, flag, choice",
    [
        ({"instruction": Q, "input": "Pool"}, "--column", {"query": "instruction"}),
        ({"query": Q, "contexts": ["a"], "passages": ["b"]}, "--map context=", {"context": ""}),
    ],
)
def test_two_new_names_for_one_field_are_asked_about(read, row, flag, choice):
    with pytest.raises(UnreadableFile, match=f"On line 2, .* Choose one with {flag}"):
        read({"query": Q, "instruction": Q}, row)
    assert read(row, **choice)[0].fields == {"query": Q}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_dotted_paths(read, name):
    row = {"case": {"asked": Q, "tries": [{"text": "x"}, {"text": A}]}, "row.key": "k"}
    [item] = read(row, name=name, query="case.asked", response="Case.tries[-1].text", id="row.key")
    assert (item.id, item.fields, list(item.input)) == ("k", ANSWERED, ["case"])
    with pytest.raises(UnreadableFile, match=r"no column named 'case\.tries\.2\.text'"):
        read(row, name=name, query="case.asked", response="case.tries.2.text")


def test_a_log_can_be_asked_afresh_and_never_chooses_the_target(read):
    log = {"request": BODY, "response": COMPLETION, "target_model": "openai:other"}
    [item] = read(log, response="", system_prompt="")
    assert item.fields == {"query": Q}
    [item] = read(log | {"target_model": "python:os:system"})
    assert "Only the operator" in item.problem
    [item] = read({"messages": [USER, ASSISTANT]}, response="")
    assert item.fields == {"query": Q}


def test_tool_calls_get_the_ids_that_providers_ask_for(read):
    turns = [("human", Q), ("function_call", '{"name": "hours"}'), ("observation", "7"), ("gpt", A)]
    conversation = [{"from": role, "value": text} for role, text in turns]
    [item] = read({"conversations": conversation, "tools": '[{"name": "hours"}]'})
    request = parse_request(item.fields)
    call, result = request.tool_turns
    assert call.tool_calls[0]["id"] == result.tool_call_id is not None
    assert request.tools == [{"type": "function", "function": {"name": "hours"}}]
    assert (request.response, request.has_evidence) == (A, True)


@pytest.mark.parametrize(
    "response", [{"error": {"message": "Slow down"}}, {"status_code": 500, "body": {}}]
)
def test_a_logged_failure_is_not_judged_as_an_answer(read, response):
    [item] = read({"request": BODY, "response": response})
    assert "is an error and not an answer" in item.problem
    assert item.input["response"] == response


def test_a_batch_output_alone_says_what_it_lacks(read):
    with pytest.raises(UnreadableFile, match="holds no questions"):
        read({"custom_id": "r1", "response": {"status_code": 200, "body": COMPLETION}})


@pytest.mark.parametrize("answer", ['{"output": 3}', '{"error": "none"}', "[1, 2]", "None", "N/A"])
def test_an_answer_that_only_looks_like_something_else_stays_as_it_is(read, answer):
    [item] = read({"query": Q, "response": answer}, name="a.csv")
    assert item.fields["response"] == answer


def test_missing_values_are_reported_and_not_asked(read):
    rows = [(Q, "NULL", "nan"), (Q, "", ""), ("#N/A", A, "")]
    word, blank, no_question = read(
        *({"query": q, "response": r, "context": c} for q, r, c in rows), name="a.csv"
    )
    assert word.problem == blank.problem and "has no answer to check" in blank.problem
    assert (no_question.fields, "is missing" in no_question.problem) == ({"query": ""}, True)
    assert read({"query": "What is 0/0?", "response": "NaN"})[0].fields["response"] == "NaN"


def test_a_new_name_whose_value_does_not_fit_is_warned_of(read):
    [item] = read({"query": Q, "chat_history": "Human: Hi", "tools": "hammer", "tags": ["a"]})
    assert (item.fields, [w.code for w in item.warnings]) == ({"query": Q}, ["column_not_used"])


@pytest.mark.parametrize(
    "context",
    [
        [{"id": "p1", "text": "At 7."}],
        {"page_content": "At 7.", "metadata": {"source": "p1"}},
        [{"id": "p1", "content": "At 7.", "score": 0.9}],
        [{"node": {"id_": "p1", "text": "At 7."}, "score": 0.9}],
        "[Document(id='p1', metadata={}, page_content='At 7.')]",
        '[{"id": "p1", "text": "At 7."}]',
    ],
)
def test_passages_in_every_form(read, context):
    [item] = read({"query": Q, "context": context})
    assert item.fields["context"] == [{"id": "p1", "text": "At 7."}]


def test_one_object_with_a_list_for_each_column(tmp_path):
    frame = pandas.DataFrame({"question": [Q, "Why?"], "response": [A, "So."]})
    for text in (frame.to_json(), json.dumps(frame.to_dict("list"))):
        (path := tmp_path / "a.json").write_text(text)
        assert [item.fields["response"] for item in Source(path).items()] == [A, "So."]


def test_a_cell_below_a_new_name_is_not_taken_for_the_header(tmp_path):
    with (path := tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Instruction"], ["id", "question"], ["1", Q]])
    assert [item.fields for item in Source(path).items()] == [{"query": Q}]
    path.write_text(f"input,kind\n{Q},question\nWhy?,question\n")
    assert [item.fields["query"] for item in Source(path).items()] == [Q, "Why?"]


texts = st.text("ab '\"\\\n,[]{}é", max_size=40)


@given(st.lists(texts | st.none(), min_size=1, max_size=8))
def test_any_array_of_texts_reads_back_as_numpy_prints_it(values):
    array = numpy.array(values, dtype=object)
    assert [parse_literal(text) for text in (str(array), repr(array), str(values))] == [values] * 3


def test_an_array_that_numpy_shortened_is_refused():
    assert parse_literal(str(numpy.array(["a"] * 2000))) is None


KEYS = (
    "role type from value content user human ai tool function_call choices message output body "
    "status_code error raw label messages text node id kwargs data name tool_calls parts question"
)
COLUMNS = "query messages request response outputs context history tools tags system id"
words, columns = st.sampled_from(KEYS.split()), st.sampled_from(COLUMNS.split())
json_values = st.recursive(
    st.none() | st.integers(0, 600) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=10,
)


@given(st.lists(st.dictionaries(columns, json_values), min_size=10, max_size=10))
def test_any_row_gives_a_valid_request_or_a_problem(rows):
    for row in rows:
        try:
            reading = ColumnReader().read({"prompt": Q} | row if "query" not in row else row)
        except InvalidRequest as ambiguous:
            assert "could each be" in str(ambiguous)
            continue
        assert isinstance(json.loads(json.dumps(reading.fields))["query"], str)
        assert reading.problem or parse_request(reading.fields)


def test_what_stands_beside_a_files_rows_is_read_or_named(read):
    lists = {"questions": [Q, Q], "contexts": [PASSAGES] * 2, "predicted_answers": [A, A]}
    assert [item.fields for item in read(lists)] == [GROUNDED] * 2
    assert [item.fields for item in read({"system": "Be brief.", "questions": [Q]})] == [
        {"query": Q}
    ]
    assert any("Not read beside them: 'system'" in note for note in read.notes)


def test_passages_that_are_left_unused_get_the_flag_that_would_use_them(read):
    read({"input": Q, "context": "x", "contexts": PASSAGES})
    assert "--map context=contexts" in read.notes[-1]
    read({"user_input": Q, "reference_contexts": PASSAGES})
    assert "--map context=reference_contexts" in read.notes[-1]


def test_a_streamed_tool_call_is_not_taken_for_an_empty_answer(read):
    pieces = [{"name": "hours", "arguments": "{"}, {"arguments": "}"}]
    deltas = [{"tool_calls": [{"index": 0, "function": piece}]} for piece in pieces]
    stream = [{"object": "chat.completion.chunk", "choices": [{"delta": d}]} for d in deltas]
    [item] = read({"request": BODY, "response": stream})
    assert item.fields["response_outcome"] == "tool_call"
    assert json.loads(item.fields["response"]) == [{"name": "hours", "arguments": "{}"}]


@pytest.mark.parametrize(("column", "said"), [("context", False), ("contexts", True)])
def test_only_another_tools_name_is_explained_unasked(tmp_path, column, said):
    row = {"query": Q, "response": A, column: PASSAGES, "tags": {"feature": "pool"}}
    notes = []
    [item] = Source(save(tmp_path / "in.jsonl", [row])).items(notes.append)
    assert item.fields["tags"] == {"feature": "pool"}
    assert bool(notes) == said
