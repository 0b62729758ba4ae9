"""Which column becomes which field of a request."""

import json

import pytest

from pas2.batch.items import Source
from pas2.batch.reading import Dialect, UnreadableFile


@pytest.fixture
def items(tmp_path):
    def items(content, header=True, **columns):
        table = isinstance(content, str)
        path = tmp_path / ("in.csv" if table else "in.jsonl")
        path.write_text(content if table else "\n".join(map(json.dumps, content)), "utf-8")
        return list(Source(path, Dialect(header=header), columns).items())

    return items


@pytest.mark.parametrize("name", ["query", "Question", " PROMPT "])
def test_the_question_has_three_names(items, name):
    [item] = items(f"{name}\nWhy?\n")
    assert (item.fields, item.input, item.problem) == ({"query": "Why?"}, {}, None)


def test_an_id_is_text_or_else_the_row_number(items):
    rows = [{"id": "007"}, {"id": 0}, {}, {"id": None}, {"id": "007"}]
    assert [i.id for i in items([r | {"query": "Why?"} for r in rows])] == [
        "007",
        "0",
        "3",
        "4",
        "007",
    ]


def test_answer_is_not_guessed_but_can_be_mapped(items):
    table = "question,answer,metadata\nWhy?,Because.,x\n"
    [item] = items(table)
    assert (item.fields, item.input) == ({"query": "Why?"}, {"answer": "Because.", "metadata": "x"})
    [item] = items(table, response="Answer")
    assert (item.fields["response"], item.input) == ("Because.", {"metadata": "x"})


def test_a_usual_column_passes_through_once_its_field_is_taken_or_switched_off(items):
    [item] = items("text,prompt,context\nWhy?,Be brief.,sales\n", query="text", context="")
    assert item.fields == {"query": "Why?"}
    assert item.input == {"prompt": "Be brief.", "context": "sales"}


def test_mapping_prompt_elsewhere_leaves_one_question(items):
    [item] = items("question,prompt\nWhy?,Be brief.\n", system_prompt="prompt")
    assert item.fields == {"query": "Why?", "system_prompt": "Be brief."}


def test_without_a_header_the_first_column_asks(items):
    assert items("Why?;a\n", header=False)[0].fields == {"query": "Why?"}
    assert items("a;Why?\n", header=False, query="2", id="1")[0].id == "a"


@pytest.mark.parametrize(
    "column, cell, value",
    [
        ("paraphrased_queries", '["A?", "B?"]', ["A?", "B?"]),
        ("paraphrased_queries", "A?\nB?", ["A?", "B?"]),
        ("paraphrased_responses", "['It\\'s A', None]", ["It's A", None]),
        ("paraphrased_responses", "[1969, 1970]", ["1969", "1970"]),
        ("context", '["one", "two"]', ["one", "two"]),
        ("context", "[1] A citation.", "[1] A citation."),
        ("history", '[{"role": "user", "content": "Hi"}]', [{"role": "user", "content": "Hi"}]),
    ],
)
def test_lists_in_cells(items, column, cell, value):
    quoted = cell.replace('"', '""')
    [item] = items(f'query,{column}\nWhy?,"{quoted}"\n')
    assert (item.fields[column], item.problem) == (value, None)


def test_empty_cells_supply_nothing(items):
    [item] = items("query,response,System Prompt,history\nWhy?,,,[]\n")
    assert item.fields == {"query": "Why?"}


@pytest.mark.parametrize(
    "row, cause",
    [
        ({"query": " "}, "query: is empty"),
        ({"query": ["Why?"]}, "query"),
        ({"query": "Why?", "history": "Hello"}, "history: must be a JSON array"),
        ({"query": "Why?", "paraphrased_queries": ["A?"], "paraphrased_responses": [1, 2]}, "each"),
        ({"text": "Why?"}, "--column"),
    ],
)
def test_a_bad_row_keeps_its_id_and_its_columns(items, row, cause):
    bad, good = items([row | {"id": "x", "topic": "t"}, {"query": "How?"}])
    assert cause in bad.problem
    assert (bad.id, bad.line) == ("x", 1)
    assert set(bad.input) == {"topic", *row} - {"query"}
    assert good.problem is None


@pytest.mark.parametrize(
    "content, columns, advice",
    [
        ("question,prompt\nWhy?,Be brief.\n", {}, "Choose one with --column"),
        ("query,Query\nWhy?,How?\n", {}, "Rename one"),
        ([{"text": "Why?"}], {}, "only 'text'. Name the question with --column"),
        ("query\nWhy?\n", {"response": "reply"}, "no column named 'reply'"),
        ("query\n", {}, "holds no questions"),
    ],
)
def test_columns_that_cannot_work_refuse_the_file(items, content, columns, advice):
    with pytest.raises(UnreadableFile, match=advice):
        items(content, **columns)
