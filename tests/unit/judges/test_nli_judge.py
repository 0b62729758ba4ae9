"""The nli judge around its model. tests/integration/test_nli_model.py has the real one."""

import pytest

from pas2_core.detection.judges import loading
from pas2_core.detection.judges.nli import NliJudge, encoder
from pas2_core.detection.judges.nli.encoder import Relation

ENTAILS, CONTRADICTS = Relation(0.99, 0.0), Relation(0.0, 0.99)
BODY = "The tower stands in Paris. " + " ".join(f"Level {n} has a view." for n in range(300))


@pytest.fixture
def model(monkeypatch):
    """Installs a model that reads each pair with `rule`. Returns the batches that it was given."""

    def install(rule):
        batches = []

        def read(pairs):
            batches.append(pairs)
            return [rule(*pair) for pair in pairs]

        monkeypatch.setitem(loading._loaded, "nli", NliJudge(read))
        return batches

    return install


def test_all_pairs_go_in_one_batch_both_ways_and_after_the_question(judge, model):
    batches = model(lambda a, b: ENTAILS)
    judge("Who won", "Mann", "Thomas Mann", "Mann", by="nli")
    short, long = "Who won? Mann", "Who won? Thomas Mann"
    assert batches == [[(short, long), (long, short)]]


def test_entailment_overrules_different_words_but_not_different_figures(judge, model):
    model(lambda a, b: ENTAILS)
    assert judge("What is he?", "A doctor.", "A physician.", by="nli").verdict == "consistent"
    assert judge("How many?", "206", "208", by="nli").verdict == "hallucination"


def test_the_model_never_sees_one_figure_written_in_two_ways(judge, model):
    batches = model(lambda a, b: CONTRADICTS)
    assert judge("How tall?", "It is 155 m.", "It is 509 ft.", by="nli").verdict == "consistent"
    assert batches == [[]]


@pytest.mark.parametrize("body", [BODY, BODY.replace(".", ",") + "."])
def test_a_contradiction_in_the_last_paragraph_is_located(judge, model, body):
    batches = model(lambda a, b: CONTRADICTS if "open" in a + b and "shut" in a + b else ENTAILS)
    ends = "The top floor is open in winter.", "The top floor is shut in winter."
    result = judge("Describe the tower.", *(f"{body}\n\n{end}" for end in ends), by="nli")
    assert result.verdict == "hallucination"
    (fact,) = result.conflicting_facts
    assert [(q.text, q.start) for q in fact.quotes] == [(end, len(body) + 2) for end in ends]
    assert len(batches[0]) == 2, "sentences that are the same cost nothing"


def test_without_the_extra_the_error_says_what_to_install(judge, monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    result = judge("Who won?", "Mann", "Mann", by="nli:some/model")
    assert result.verdict == "inconclusive"
    assert ".[nli]" in result.error.message
