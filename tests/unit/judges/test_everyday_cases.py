"""Everyday answers of many kinds, with `facts`. The cases are model-written and model-labelled.

A row's `misjudged` texts have the same right verdict as the rest, and `facts` does not reach it.
The screen must still not pass their conflicts, and tests/accuracy holds `nli` to them.
"""

import json
from pathlib import Path

import pytest

from pas2_core.detection.claims import is_refusal
from pas2_core.models import CheckRequest, CheckState, Models, Paraphrased
from pas2_core.pipeline.judge import Judges
from pas2_core.settings import Settings

JUDGES = Judges(Settings.model_construct())


def cases(name):
    lines = (Path(__file__).parent / "cases" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [pytest.param(row, id=row["query"][:40]) for row in map(json.loads, lines)]


def state(query, response, *others, **fields):
    request = CheckRequest(
        query=query, response=response, paraphrased_responses=list(others) or None, **fields
    )
    models = Models(target="a:target", paraphrase="a:target", judge="facts")
    return CheckState(request, models, Paraphrased(paraphrases=[query] * len(others)))


@pytest.mark.parametrize("row", cases("answers"))
def test_two_answers(judge, row):
    query, response = row["query"], row["response"]
    for other in row["others"]:
        assert judge(query, response, other).verdict == row["expected"], other
    if row["expected"] == "hallucination":
        for other in row.get("misjudged", ()):
            assert not JUDGES.would_skip(state(query, response, other), "facts"), other


@pytest.mark.parametrize("row", cases("grounding"))
def test_an_answer_against_its_evidence(ground, row):
    query, context = row["query"], row["context"]
    for response in row["responses"]:
        assert ground(query, response, context=context).verdict == row["expected"], response
    if row["expected"] == "hallucination":
        for response in row.get("misjudged", ()):
            unseen = state(query, response, context=context, methods=["grounding"])
            assert not JUDGES.would_skip(unseen, "facts"), response


@pytest.mark.parametrize("row", cases("refusals"))
def test_refusals_in_many_languages(row):
    for response in row["responses"]:
        assert is_refusal(response, row["query"]) == row["refusals"], response


DUNE = "Dune was written by Frank Herbert in 1965. Isaac Asimov wrote Foundation."


@pytest.mark.parametrize(
    ("response", "others", "context", "skipped"),
    [
        ("Frank Herbert.", ["It was Frank Herbert.", "Herbert"], None, True),
        ("Frank Herbert.", ["Frank Herbert.", "I don't know."], None, False),
        (
            "Frank Herbert, in 1963.",
            ["It was written by Frank Herbert, a journalist."],
            None,
            False,
        ),
        ("Dune was written by Frank Herbert.", [], DUNE, True),
        ("Isaac Asimov.", [], DUNE, False),
    ],
)
def test_the_screen_skips_only_what_it_has_accounted_for(response, others, context, skipped):
    fields = {"context": context, "methods": ["grounding"]} if context else {}
    checked = state("Who wrote Dune?", response, *others, **fields)
    assert JUDGES.would_skip(checked, "facts") == skipped


@pytest.mark.parametrize(
    ("answers", "clear"),
    [
        (["Frank Herbert.", "Dune was written by Frank Herbert."], True),
        (["Frank Herbert.", "Isaac Asimov."], False),
        (["Frank Herbert.", "I don't know."], False),
        (["I don't know.", "Frank Herbert."], True),
    ],
)
def test_more_wordings_are_asked_only_while_they_could_matter(answers, clear):
    assert JUDGES.is_clear(state("Who wrote Dune?", *answers)) == clear


@pytest.mark.parametrize(
    ("query", "answer", "warned"),
    [
        ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงคือกรุงเทพมหานคร", True),
        (
            "Mikä on Suomen pääkaupunki?",
            "Suomen pääkaupunki on Helsinki, joka sijaitsee etelässä.",
            True,
        ),
        ("Jaké je hlavní město Česka?", "Hlavním městem je Praha.", False),
        ("Who wrote R.U.R.?", "Karel Čapek wrote it.", False),
    ],
)
def test_a_language_that_facts_cannot_read_gets_a_warning(judge, query, answer, warned):
    codes = [warning.code for warning in judge(query, answer, answer).warnings]
    assert codes == ["language_not_read"] * warned
